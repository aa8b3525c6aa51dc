// Starts `riscal-rs lsp`. All that the extension knows of the language, beyond its colours, comes from there.

import * as vscode from "vscode";
import { DidChangeConfigurationNotification, LanguageClient } from "vscode-languageclient/node";

const SECTION = "riscal";

let client: LanguageClient | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  context.subscriptions.push(
    vscode.commands.registerCommand("riscal.restart", restart),
    vscode.commands.registerTextEditorCommand("riscal.checkFile", (editor) => {
      void vscode.commands.executeCommand("riscal.check", editor.document.uri.toString());
    }),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration(`${SECTION}.path`)) {
        await restart();
      } else if (change.affectsConfiguration(SECTION) && client?.isRunning()) {
        await client.sendNotification(DidChangeConfigurationNotification.type, { settings: settings() });
      }
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const stopping = client;
  client = undefined;
  if (stopping?.needsStop()) {
    await stopping.dispose();
  }
}

function settings(): unknown {
  return vscode.workspace.getConfiguration().get(SECTION);
}

async function restart(): Promise<void> {
  await deactivate();
  const command = vscode.workspace.getConfiguration(SECTION).get("path", "riscal-rs");
  client = new LanguageClient(
    SECTION,
    "RISCAL",
    { command, args: ["lsp"] },
    {
      documentSelector: [{ language: "riscal" }, { language: "rulesheet" }],
      initializationOptions: settings,
    },
  );
  try {
    await client.start();
  } catch {
    void vscode.window.showErrorMessage(`Cannot start "${command}". Install riscal-rs, or set "riscal.path" to it.`);
  }
}
