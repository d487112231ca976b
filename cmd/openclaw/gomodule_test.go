package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// scriptGoModule is `go-module PATH@VERSION DIR`: it puts the module in DIR into the proxy folder $WORK/proxy.
func scriptGoModule(ts *testscript.TestScript, _ bool, args []string) {
	path, version, _ := strings.Cut(args[0], "@")
	var packed bytes.Buffer
	ts.Check(zip.CreateFromDir(&packed, module.Version{Path: path, Version: version}, ts.MkAbs(args[1])))
	folder := ts.MkAbs(filepath.Join("proxy", path, "@v"))
	ts.Check(os.MkdirAll(folder, 0o755))
	for name, content := range map[string]string{
		"list": version, version + ".info": `{"Version": "` + version + `"}`,
		version + ".mod": ts.ReadFile(filepath.Join(args[1], "go.mod")), version + ".zip": packed.String(),
	} {
		ts.Check(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644))
	}
}
