// The process of `chiba lsp`, and the client that talks to it.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

import { launchOf } from "./launch";
import type { Lowering } from "./lowering";
import { messageOf } from "./view";

const DOCUMENTS = [
  { scheme: "file", language: "chiba" },
  { scheme: "file", pattern: "**/{chiba,chiba.workspace}.toml" },
];

export class Server {
  /** Each start or stop waits for the one before, so there are never two processes. */
  private client: Promise<LanguageClient | undefined> = Promise.resolve(undefined);

  constructor(private readonly outputChannel: vscode.LogOutputChannel) {}

  async restart(): Promise<void> {
    this.client = this.stop().then(() => this.start().catch(report));
    await this.client;
  }

  stop(): Promise<undefined> {
    const stopped = this.client
      .then((client) => client?.dispose())
      .catch((cause) => this.outputChannel.warn(messageOf(cause)))
      .then(() => undefined);
    this.client = stopped;
    return stopped;
  }

  async lowering({ uri, range }: vscode.Location, token: vscode.CancellationToken): Promise<Lowering | null> {
    const client = await this.client;
    if (!client) throw new Error("the server is not running");
    const convert = client.code2ProtocolConverter;
    const params = { textDocument: { uri: convert.asUri(uri) }, position: convert.asPosition(range.start) };
    return client.sendRequest("chiba/lowering", params, token);
  }

  private async start(): Promise<LanguageClient> {
    const settings = vscode.workspace.getConfiguration("chiba");
    const { command, cwd, trustPlugins } = launchOf(
      { path: settings.get("path", ""), trustPlugins: settings.get("trustPlugins", false) },
      { isTrusted: vscode.workspace.isTrusted, firstFolder: vscode.workspace.workspaceFolders?.[0]?.uri.fsPath },
    );
    // The client would answer a missing program with several notices, none of which names the setting.
    await promisify(execFile)(command, ["lsp", "--help"], { cwd, timeout: 10_000 });
    const client = new LanguageClient(
      "chiba",
      "Chiba",
      { command, args: ["lsp"], options: { cwd } },
      { documentSelector: DOCUMENTS, initializationOptions: { trustPlugins }, outputChannel: this.outputChannel },
    );
    await client.start();
    return client;
  }
}

function report(cause: unknown): undefined {
  // A notice turns `[text](target)` into a link, and the cause holds a path.
  const reason = messageOf(cause).replaceAll("](", "] (");
  void vscode.window.showErrorMessage(`Cannot start chiba lsp: ${reason}. Check the setting chiba.path.`);
}
