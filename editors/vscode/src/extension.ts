// Starts `riscal-rs lsp`. All that the extension knows of the language, beyond its colours, comes from there.

import { existsSync } from "node:fs";
import * as path from "node:path";

import * as vscode from "vscode";
import { DidChangeConfigurationNotification, LanguageClient } from "vscode-languageclient/node";

const SECTION = "riscal";

let client: LanguageClient | undefined;
/** What runs unless the settings name a program: the one inside this package, or else the one on the PATH. */
let defaultProgram = "riscal-rs";

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const bundled = context.asAbsolutePath(path.join("bin", process.platform === "win32" ? "riscal-rs.exe" : "riscal-rs"));
  if (existsSync(bundled)) {
    defaultProgram = bundled;
    // The command then works in the editor's terminal too.
    context.environmentVariableCollection.append("PATH", path.delimiter + path.dirname(bundled));
  }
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
  const command = vscode.workspace.getConfiguration(SECTION).get<string>("path") || defaultProgram;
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
