const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const command = workspace.getConfiguration("specrev").get("path");
  const documentSelector = [
    { scheme: "file", language: "markdown" },
    { scheme: "file", pattern: "**/*.feature" },
  ];
  client = new LanguageClient("specrev", "specrev", { command, args: ["server"] }, { documentSelector });
  return client.start();
};

exports.deactivate = () => client?.stop();
