package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/testscript"
)

// scriptNpm is `npm-registry DIR`: it serves each folder in DIR as a version of a package, and points npm at that.
func scriptNpm(ts *testscript.TestScript, _ bool, args []string) {
	type document struct {
		Name     string                    `json:"name"`
		Tags     map[string]string         `json:"dist-tags"`
		Versions map[string]map[string]any `json:"versions"`
	}
	routes := http.NewServeMux()
	server := httptest.NewServer(routes)
	ts.Defer(server.Close)
	documents := map[string]*document{}
	folders, _ := filepath.Glob(ts.MkAbs(filepath.Join(args[0], "*")))
	for _, folder := range folders {
		var version map[string]any
		ts.Check(json.Unmarshal([]byte(ts.ReadFile(filepath.Join(folder, "package.json"))), &version))
		name, number := version["name"].(string), version["version"].(string)
		packed, address := npmTarball(ts, folder), "/"+name+"/-/"+number+".tgz"
		sum := sha512.Sum512(packed)
		version["dist"] = map[string]string{"tarball": server.URL + address, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
		routes.HandleFunc(address, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(packed) })
		if documents[name] == nil {
			documents[name] = &document{name, map[string]string{}, map[string]map[string]any{}}
			routes.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(documents[name]) })
		}
		documents[name].Tags["latest"], documents[name].Versions[number] = number, version
	}
	ts.Setenv("npm_config_registry", server.URL)
}

func npmTarball(ts *testscript.TestScript, folder string) []byte {
	files := fstest.MapFS{}
	entries, err := os.ReadDir(folder)
	ts.Check(err)
	for _, entry := range entries {
		files["package/"+entry.Name()] = &fstest.MapFile{Data: []byte(ts.ReadFile(filepath.Join(folder, entry.Name()))), Mode: 0o644}
	}
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	ts.Check(archive.AddFS(files))
	ts.Check(archive.Close())
	ts.Check(compressed.Close())
	return packed.Bytes()
}
