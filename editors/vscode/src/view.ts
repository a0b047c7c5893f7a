// A read-only document with the lowering at the cursor. IR is its text, so nothing in a program becomes markup.

import * as vscode from "vscode";

import { type Lowering, note, render } from "./lowering";

const VIEW = vscode.Uri.parse("chiba-lowering:/lowering.chiba-ir");
/** Not those of old revisions, which the server does not get. */
export const SOURCE_SCHEMES = ["file", "untitled"];
/** A held arrow key then makes one request. */
const DELAY_MS = 50;

type Ask = (place: vscode.Location, token: vscode.CancellationToken) => Promise<Lowering | null>;

export class LoweringView implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private text = render(null);
  private place?: vscode.Location;
  private pending?: vscode.CancellationTokenSource;
  private timer?: NodeJS.Timeout;

  constructor(private readonly ask: Ask) {}

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerTextDocumentContentProvider(VIEW.scheme, this),
      vscode.window.onDidChangeActiveTextEditor((editor) => this.follow(editor)),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.follow(textEditor)),
      vscode.window.onDidChangeVisibleTextEditors(() => this.refresh()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document.languageId === "chiba" || document.uri.path.endsWith(".toml")) this.refresh();
      }),
      new vscode.Disposable(() => this.cancel()),
      this.changed,
    ];
  }

  provideTextDocumentContent(): string {
    return this.text;
  }

  /** Opens the view at `place`, or at the cursor. */
  async show(place?: vscode.Location): Promise<void> {
    this.follow(vscode.window.activeTextEditor);
    this.place = place ?? this.place;
    const document = await vscode.workspace.openTextDocument(VIEW);
    const viewColumn = editorOfView()?.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(document, { viewColumn, preserveFocus: true, preview: false });
    this.refresh();
  }

  refresh(): void {
    this.cancel();
    const { place } = this;
    if (place && editorOfView()) this.timer = setTimeout(() => void this.update(place), DELAY_MS);
  }

  private follow(editor?: vscode.TextEditor): void {
    if (editor?.document.languageId !== "chiba" || !SOURCE_SCHEMES.includes(editor.document.uri.scheme)) return;
    this.place = new vscode.Location(editor.document.uri, editor.selection.active);
    this.refresh();
  }

  private async update(place: vscode.Location): Promise<void> {
    this.pending = new vscode.CancellationTokenSource();
    const { token } = this.pending;
    const text = await this.ask(place, token).then(render, (cause) => note(`No lowering: ${messageOf(cause)}`));
    if (token.isCancellationRequested || text === this.text) return;
    this.text = text;
    this.changed.fire(VIEW);
  }

  private cancel(): void {
    clearTimeout(this.timer);
    this.pending?.cancel();
    this.pending = undefined;
  }
}

function editorOfView(): vscode.TextEditor | undefined {
  return vscode.window.visibleTextEditors.find(({ document }) => document.uri.scheme === VIEW.scheme);
}

export function messageOf(cause: unknown): string {
  return cause instanceof Error ? cause.message : String(cause);
}
