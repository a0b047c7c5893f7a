// The process of `chiba lsp`, and the client that talks to it.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

import { launchOf } from "./launch";
import type { Lowering } from "./lowering";
import { messageOf, SOURCE_SCHEMES } from "./view";

const DOCUMENTS = [
  ...SOURCE_SCHEMES.map((scheme) => ({ scheme, language: "chiba" })),
  { scheme: "file", pattern: "**/{chiba,chiba.workspace}.toml" },
];

export class Server {
  /** Each start or stop waits for the one before, so there are never two processes. */
  private client: Promise<LanguageClient | undefined> = Promise.resolve(undefined);

  constructor(private readonly outputChannel: vscode.LogOutputChannel) {}

  async restart(): Promise<void> {
    this.client = this.stop().then(() => this.start().catch((cause) => this.report(cause)));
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
    const { isTrusted, workspaceFolders } = vscode.workspace;
    const path = isTrusted ? settings.get<string>("path") : settings.inspect<string>("path")?.globalValue;
    const { command, cwd, trustPlugins } = launchOf(
      { path: path ?? "", trustPlugins: settings.get("trustPlugins", false) },
      { isTrusted, firstFolder: workspaceFolders?.[0]?.uri.fsPath },
    );
    // The client would answer a missing program with several notices, none of which names the setting.
    await promisify(execFile)(command, ["lsp", "--help"], { cwd, timeout: 60_000 });
    const client = new LanguageClient(
      "chiba",
      "Chiba",
      { command, args: ["lsp"], options: { cwd } },
      { documentSelector: DOCUMENTS, initializationOptions: { trustPlugins }, outputChannel: this.outputChannel },
    );
    await client.start();
    return client;
  }

  private report(cause: unknown): undefined {
    const message = `Cannot start chiba lsp: ${messageOf(cause)}. Check the setting chiba.path.`;
    this.outputChannel.error(message);
    // A notice turns `[text](target)` into a link, and the cause holds a path.
    void vscode.window.showErrorMessage(message.replaceAll("](", "] ("));
  }
}
