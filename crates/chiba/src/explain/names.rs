//! An SCC's name as one line of text.

use chiba_plugin::ir::Symbol;

use crate::report::one_line;

const MEMBERS_SHOWN: usize = 3;

/// The members of host code end in `@` and its plugin's name.
pub fn scc_name(members: &[Symbol], host: Option<&str>) -> String {
    let suffix = host.map(|plugin| format!("@{plugin}")).unwrap_or_default();
    let name = |member: &Symbol| one_line(&(member.to_string().replace('`', "") + &suffix));
    let shown: Vec<String> = members.iter().take(MEMBERS_SHOWN).map(name).collect();
    match members.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
