//go:build linux

package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/openclaw-go/openclaw/registry/registrytest"
)

func benchNoop(b *bench) {
	direct, executables := registrytest.Docker(b), b.executables()
	home, tofu := b.fleetHome(direct.Host, executables), b.tofuProject(direct, executables)
	b.mustHold(home, executables)
	all := b.alternate(timed("20 installed", func() *exec.Cmd { return b.openclaw(home, "install", "--frozen") }),
		timed("OpenTofu init", tofu, "Using previously-installed bench/p19"))
	b.compare(ms, 25, all[0], all[1])
}

// tofuProject installs the executables as providers from an OCI mirror, and returns the command that does so again.
func (b *bench) tofuProject(direct *registrytest.Server, executables [][]byte) func() *exec.Cmd {
	// OpenTofu speaks only HTTPS to a registry.
	mirror := httptest.NewTLSServer(registrytest.NewProxy(b, direct))
	b.Cleanup(mirror.Close)
	dir, providers := b.tempDir(), ""
	for i, executable := range executables {
		name := fmt.Sprint("p", i)
		b.pushProvider(direct.Host, name, executable)
		providers += fmt.Sprintf("%s = { source = \"bench/%[1]s\", version = \"1.0.0\" }\n", name)
	}
	writeFile(filepath.Join(dir, "main.tf"), "terraform {\nrequired_providers {\n"+providers+"}\n}\n")
	writeFile(filepath.Join(dir, "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: mirror.Certificate().Raw}))
	writeFile(filepath.Join(dir, "cli.tfrc"), fmt.Sprintf(
		"provider_installation {\noci_mirror {\nrepository_template = \"%s/tofu/${type}\"\ninclude = [\"registry.opentofu.org/bench/*\"]\n}\n}\n", mirror.Listener.Addr()))
	command := func() *exec.Cmd {
		cmd := commandIn(dir, "tofu", "init", "-backend=false", "-no-color")
		cmd.Env = append(os.Environ(), "HOME="+dir, "TF_CLI_CONFIG_FILE="+filepath.Join(dir, "cli.tfrc"), "SSL_CERT_FILE="+filepath.Join(dir, "ca.pem"))
		return cmd
	}
	output(command())
	b.mustHold(dir, executables)
	return command
}

func (b *bench) pushProvider(host, name string, executable []byte) {
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	header := &zip.FileHeader{Name: "terraform-provider-" + name + "_v1.0.0", Method: zip.Deflate}
	header.SetMode(0o755)
	must(must(files.CreateHeader(header)).Write(executable))
	check(files.Close())
	dir, repository := b.tempDir(), host+"/tofu/"+name
	writeFile(filepath.Join(dir, "provider.zip"), archive.Bytes())
	output(commandIn(dir, "oras", "push", "--plain-http", "--artifact-type", "application/vnd.opentofu.provider-target",
		"--export-manifest", "target.json", repository, "provider.zip:archive/zip"))
	target := must(os.ReadFile(filepath.Join(dir, "target.json")))
	writeFile(filepath.Join(dir, "index.json"), fmt.Sprintf(`{
		"schemaVersion": 2, "mediaType": "application/vnd.oci.image.index.v1+json", "artifactType": "application/vnd.opentofu.provider",
		"manifests": [{"mediaType": "application/vnd.oci.image.manifest.v1+json", "artifactType": "application/vnd.opentofu.provider-target",
			"digest": "sha256:%x", "size": %d, "platform": {"os": "linux", "architecture": %q}}]
	}`, sha256.Sum256(target), len(target), runtime.GOARCH))
	output(commandIn(dir, "oras", "manifest", "push", "--plain-http", repository+":1.0.0", "index.json"))
}
