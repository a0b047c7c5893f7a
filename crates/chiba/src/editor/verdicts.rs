//! Keeps a plugin that is slow to check its arguments from holding up the server.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak, mpsc};
use std::thread;
use std::time::Duration;

use chiba_lsp::Bell;
use chiba_plugin::{Args, Error, Plugin};
use chiba_plugin_process::ProcessPlugin;

const PATIENCE: Duration = Duration::from_millis(200);
/// Each keystroke in a manifest may make other arguments.
const MOST_KEPT: usize = 256;

pub struct Verdicts {
    known: Mutex<Vec<Asked>>,
    /// Has the manifests read again.
    on_late_verdict: Bell,
}

struct Asked {
    plugin: Weak<ProcessPlugin>,
    args: Args,
    /// Arguments pass until the plugin has answered.
    verdict: Result<(), Error>,
}

impl Verdicts {
    pub fn new(on_late_verdict: Bell) -> Self {
        Self { known: Mutex::default(), on_late_verdict }
    }

    pub fn check(self: &Arc<Self>, plugin: &Arc<ProcessPlugin>, args: &Args) -> Result<(), Error> {
        let mut known = self.known();
        if let Some(asked) = known.iter().find(|it| it.is_of(plugin, args)) {
            return asked.verdict.clone();
        }
        if known.len() == MOST_KEPT {
            known.remove(0);
        }
        known.push(Asked { plugin: Arc::downgrade(plugin), args: args.clone(), verdict: Ok(()) });
        drop(known);
        let ((sender, answer), this, plugin, args) =
            (mpsc::sync_channel(0), self.clone(), plugin.clone(), args.clone());
        _ = thread::Builder::new().spawn(move || {
            let verdict = plugin.check_args(&args);
            this.known().iter_mut().filter(|it| it.is_of(&plugin, &args)).for_each(|it| it.verdict = verdict.clone());
            if let Err(mpsc::SendError(Err(_))) = sender.send(verdict) {
                (this.on_late_verdict)();
            }
        });
        answer.recv_timeout(PATIENCE).unwrap_or(Ok(()))
    }

    fn known(&self) -> MutexGuard<'_, Vec<Asked>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Asked {
    fn is_of(&self, plugin: &Arc<ProcessPlugin>, args: &Args) -> bool {
        self.plugin.as_ptr() == Arc::as_ptr(plugin) && self.args == *args
    }
}
