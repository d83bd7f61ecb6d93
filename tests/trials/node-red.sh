#!/bin/sh
# Node-RED, with one flow that holds a token, on port 1880.
set -eu
mkdir node-red
cat >node-red/settings.js <<END
module.exports = { uiHost: "127.0.0.1", uiPort: 1880, flowFile: "flows.json", credentialSecret: "test",
  telemetry: { enabled: false, updateNotification: false }, externalModules: { palette: { allowInstall: false } },
  editorTheme: { tours: false, palette: { catalogues: [] } },
  adminAuth: { type: "credentials", users: [{ username: "flowops", permissions: "*",
    password: require("$APPS/js/node_modules/bcryptjs").hashSync("Corr3ct-horse-77", 8) }] } };
END
cat >node-red/flows.json <<'END'
[{ "id": "t", "type": "tab", "label": "Alerts", "env": [{ "name": "SLACK_TOKEN", "type": "str", "value": "xoxb-FAKE-1111-2222-abcdefghijklmnop" }] },
 { "id": "a", "type": "inject", "z": "t", "name": "Nightly", "props": [], "repeat": "", "x": 150, "y": 100, "wires": [["b"]] },
 { "id": "b", "type": "function", "z": "t", "name": "Threshold", "func": "const limit = 5;\nreturn msg;", "outputs": 1, "x": 350, "y": 100, "wires": [[]] }]
END
exec node "$APPS/js/node_modules/node-red/red.js" -u node-red -s "$PWD/node-red/settings.js"
