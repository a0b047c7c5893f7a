import * as vscode from "vscode";
import type { Position } from "vscode-languageclient";

import { Server } from "./server";
import { LoweringView } from "./view";

let running: Server | undefined;

export async function activate({ subscriptions }: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("Chiba", { log: true });
  const server = (running = new Server(log));
  const view = new LoweringView((place, token) => server.lowering(place, token));
  const restart = () => server.restart().then(() => view.refresh());
  // A change on disk reaches the view too: a manifest's plugins decide the lowering.
  const files = vscode.workspace.createFileSystemWatcher("**/{*.chiba,chiba.toml,chiba.workspace.toml}");
  subscriptions.push(
    log,
    files,
    ...[files.onDidChange, files.onDidCreate, files.onDidDelete].map((on) => on(() => view.refresh())),
    ...view.register(),
    vscode.commands.registerCommand("chiba.restartServer", restart),
    // A code lens passes a URI and a position. A menu passes its own kind of URI alone, and the palette nothing.
    vscode.commands.registerCommand("chiba.showLowering", (uri?: unknown, at?: Position) =>
      typeof uri === "string" && at
        ? view.show(new vscode.Location(vscode.Uri.parse(uri), new vscode.Position(at.line, at.character)))
        : view.show(),
    ),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("chiba") && restart()),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
