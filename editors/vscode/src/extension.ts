import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

/** The parameters of the notification `cec/verdict`. */
interface Verdict {
  uri: string;
  version: number;
  conclusion: string;
  summary: string;
}

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const status = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);
  const verdicts = new WeakMap<vscode.TextDocument, Verdict>();

  function showVerdict(): void {
    const document = vscode.window.activeTextEditor?.document;
    if (document?.languageId !== "cec" || !client?.isRunning()) {
      status.hide();
      return;
    }
    const verdict = verdicts.get(document);
    const isCurrent = verdict?.version === document.version;
    status.text = `cec: ${isCurrent ? verdict.conclusion : "checking…"}`;
    status.tooltip = isCurrent ? verdict.summary : undefined;
    status.show();
  }

  function keepVerdict(verdict: Verdict): void {
    const document = vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === verdict.uri);
    if (document) {
      verdicts.set(document, verdict);
    }
    showVerdict();
  }

  async function restart(): Promise<void> {
    await deactivate();
    const settings = vscode.workspace.getConfiguration("cec");
    const command = settings.get<string>("path", "cec");
    const args = ["lsp", ...settings.get<string[]>("arguments", [])];
    const initializationOptions = {
      restrictions: settings.get<string>("restrictions", ""),
      locks: settings.get<string>("locks", ""),
      specs: settings.get<object>("specs", {}),
    };
    const documentSelector = [{ language: "cec" }];
    client = new LanguageClient("cec", { command, args }, { documentSelector, initializationOptions });
    client.onNotification("cec/verdict", keepVerdict);
    client.onDidChangeState(showVerdict);
    try {
      await client.start();
    } catch {
      void vscode.window.showErrorMessage(`Cannot run "${command} ${args.join(" ")}". Install cec, or set cec.path.`);
    }
  }

  context.subscriptions.push(
    status,
    vscode.window.onDidChangeActiveTextEditor(showVerdict),
    vscode.workspace.onDidChangeTextDocument(showVerdict),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("cec")) {
        await restart();
      }
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) {
    await client.dispose();
  }
}
