// Command release builds openclaw's archives and their checksums. Run it from the root of a checkout:
//
//	go run ./cmd/release 1.2.0
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing/fstest"
	"time"

	"github.com/Masterminds/semver/v3"
)

func main() {
	out := flag.String("out", "dist", "`folder` for the archives")
	platforms := flag.String("platform", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64", "`OS/ARCH`,... to build for")
	flag.Parse()
	version, err := semver.StrictNewVersion(strings.TrimPrefix(flag.Arg(0), "v"))
	if err != nil || flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: go run ./cmd/release [--out DIR] [--platform OS/ARCH,...] MAJOR.MINOR.PATCH")
		os.Exit(2)
	}
	if err := release(version.String(), strings.Split(*platforms, ","), *out); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(version string, platforms []string, out string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var checksums bytes.Buffer
	for _, platform := range platforms {
		system, arch, _ := strings.Cut(platform, "/")
		program, suffix, pack := "openclaw", ".tar.gz", packTar
		if system == "windows" {
			program, suffix, pack = "openclaw.exe", ".zip", packZip
		}
		executable, err := compile(version, system, arch)
		if err != nil {
			return err
		}
		files, err := manual()
		if err != nil {
			return err
		}
		files[program] = &fstest.MapFile{Data: executable, Mode: 0o755, ModTime: epoch}
		var archive bytes.Buffer
		name := fmt.Sprintf("openclaw_%s_%s_%s%s", version, system, arch, suffix)
		if err := errors.Join(pack(&archive, files), os.WriteFile(filepath.Join(out, name), archive.Bytes(), 0o644)); err != nil {
			return err
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), checksums.Bytes(), 0o644)
}

// epoch dates every file, so that one commit and toolchain give the same archives. Zip knows nothing earlier.
var epoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

func compile(version, system, arch string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "openclaw-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	target := filepath.Join(dir, "openclaw")
	// The commit is recorded because `openclaw init` pins its workflows to it.
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=auto", "-ldflags=-s -w -X main.releaseVersion=v"+version, "-o", target, "./cmd/openclaw")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("building for %s/%s: %w", system, arch, err)
	}
	return os.ReadFile(target)
}

// manual gives the README, the changelog and all of docs, from the repository in the current folder.
func manual() (fstest.MapFS, error) {
	files := fstest.MapFS{}
	add := func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		file := &fstest.MapFile{Mode: fs.ModeDir | 0o755, ModTime: epoch}
		if !entry.IsDir() {
			file.Mode = 0o644
			file.Data, err = os.ReadFile(name)
		}
		files[name] = file
		return err
	}
	for _, root := range []string{"README.md", "CHANGELOG.md", "docs"} {
		if err := fs.WalkDir(os.DirFS("."), root, add); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func packTar(to *bytes.Buffer, files fs.FS) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(to *bytes.Buffer, files fs.FS) error {
	archive := zip.NewWriter(to)
	return errors.Join(archive.AddFS(files), archive.Close())
}
