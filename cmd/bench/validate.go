//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// cueManifest has four embedded schemas. No two manifests share one, so no cache can skip any.
func cueManifest(i int) string {
	var tools strings.Builder
	for _, verb := range []string{"search", "read", "write"} {
		fmt.Fprintf(&tools, `tools: p%[1]d_%[2]s: {
	description: "Does a %[2]s in service %[1]d."
	optional:    true
	inputSchema: {
		type: "object"
		required: ["query"]
		properties: {
			query: {type: "string", description: "What to %[2]s in %[1]d."}
			limit: {type: "integer", minimum: 1, maximum: %[3]d, default: 10}
		}
	}
}
`, i, verb, 100+i)
	}
	return fmt.Sprintf(`apiVersion:  "openclaw.plugin/v1"
id:          "p%[1]d"
version:     "1.%[1]d.0"
description: "Talks to service %[1]d."
configSchema: {
	type:                 "object"
	additionalProperties: false
	properties: {
		token: type: "string"
		baseUrl: {type: "string", format: "uri", default: "https://api%[1]d.example.com"}
	}
}
secrets: ["token"]
permissions: network: ["${config.baseUrl}"]
%s`, i, tools.String())
}

// cueFolders writes count plugin folders, as a catalog has them.
func (b *bench) cueFolders(count int) string {
	dir := b.tempDir()
	for i := range count {
		writeFile(filepath.Join(dir, fmt.Sprint("p", i), "plugin.cue"), cueManifest(i))
	}
	return dir
}

func benchValidate(b *bench) {
	const count = 1000
	// For cue, the fastest way is one package with a field for each manifest.
	onePackage, asCUE, asJSON := b.tempDir(), b.cueFolders(count), b.tempDir()
	definition := filepath.Join(onePackage, "manifest.cue")
	writeFile(definition, must(os.ReadFile("schema/manifest.cue")))
	for i := range count {
		writeFile(filepath.Join(onePackage, fmt.Sprintf("p%d.cue", i)), fmt.Sprintf("package manifest\n\np%d: #Manifest & {\n%s}\n", i, cueManifest(i)))
	}
	var exported map[string]json.RawMessage
	check(json.Unmarshal(output(commandIn(onePackage, "cue", "export", ".")), &exported))
	vetJSON := []string{"vet", "-c", "-d", "#Manifest", definition}
	for id, manifest := range exported {
		writeFile(filepath.Join(asJSON, id, "plugin.json"), []byte(manifest))
		vetJSON = append(vetJSON, filepath.Join(id, "plugin.json"))
	}

	home := b.tempDir()
	all := b.alternate(
		timed("1,000 JSON manifests", func() *exec.Cmd { return b.openclaw(home, "validate", asJSON) }, "1000"),
		timed("cue vet, JSON files", func() *exec.Cmd { return commandIn(asJSON, "cue", vetJSON...) }),
		timed("1,000 CUE manifests", func() *exec.Cmd { return b.openclaw(home, "validate", asCUE) }, "1000"),
		timed("cue vet, one package", func() *exec.Cmd { return commandIn(onePackage, "cue", "vet", "-c", ".") }))
	b.compare(ms, 5, all[0], all[1])
	b.compare(ms, 2, all[2], all[3])
}
