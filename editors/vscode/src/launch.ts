// How the server is started, and how much say the workspace has in it.

import { homedir } from "node:os";
import * as path from "node:path";

export interface Settings {
  path: string;
  trustPlugins: boolean;
}

export interface Workspace {
  isTrusted: boolean;
  firstFolder: string | undefined;
}

export interface Launch {
  command: string;
  cwd: string;
  trustPlugins: boolean;
}

/** `settings.path` must not be an untrusted workspace's own. */
export function launchOf(settings: Settings, workspace: Workspace): Launch {
  return {
    command: commandOf(settings.path.trim() || "chiba", workspace),
    // Not the workspace, where a relative entry of PATH would find a program of its choice.
    cwd: homedir(),
    trustPlugins: workspace.isTrusted && settings.trustPlugins === true,
  };
}

function commandOf(given: string, { isTrusted, firstFolder }: Workspace): string {
  if (given.startsWith("~/")) return path.join(homedir(), given.slice(2));
  if (path.isAbsolute(given) || path.basename(given) === given) return given;
  if (!isTrusted || firstFolder === undefined) {
    throw new Error("a relative path needs an open folder that you trust");
  }
  return path.resolve(firstFolder, given);
}
