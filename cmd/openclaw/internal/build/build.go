// Package build makes the file that a plugin runs from: a static, stripped Go executable, or the packed tree of a
// Node server. The same source and toolchain give the same bytes on any machine. Start at [Plugin].
package build

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/openclaw-go/openclaw/schema"
)

// pinned overrides the settings that would make a build depend on the machine.
var pinned = []string{
	// An empty value would let that of `go env -w` through.
	"GOFLAGS=-trimpath",
	"CGO_ENABLED=0", "GOEXPERIMENT=", "GOFIPS140=off", "GO111MODULE=on",
	"GOAMD64=v1", "GOARM64=v8.0", "GOARM=7", "GO386=sse2", "GORISCV64=rva20u64", "GOPPC64=power8",
}

// Plugin builds the code of a manifest for a platform, written OS/ARCH, to the file out.
func Plugin(ctx context.Context, source *schema.Source, platform, out string) error {
	if source.Manifest.RunsOnNode() {
		_, err := NodeTree(ctx, source, out)
		return err
	}
	return goPackage(ctx, filepath.Dir(source.File), mainPackage(source.Manifest), platform, out)
}

// mainPackage names the program of a Go plugin, as seen from its folder.
func mainPackage(m *schema.Manifest) string {
	if m.MCP != nil && m.MCP.Entry != "" {
		return m.MCP.Entry
	}
	return "."
}

// goCommand runs go in dir for a platform, with the pinned settings.
func goCommand(ctx context.Context, dir, platform string, args ...string) *exec.Cmd {
	system, arch, _ := strings.Cut(platform, "/")
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(append(cmd.Environ(), pinned...), "GOOS="+system, "GOARCH="+arch)
	return cmd
}

// Executable is [Plugin] for the main package in dir, with more flags for go build.
func Executable(ctx context.Context, dir, platform, out string, goFlags ...string) error {
	return goPackage(ctx, dir, ".", platform, out, goFlags...)
}

func goPackage(ctx context.Context, dir, pkg, platform, out string, goFlags ...string) error {
	out, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	return throughCache(ctx, dir, platform, out, func(target string) error {
		return compile(ctx, dir, pkg, platform, target, goFlags)
	})
}

func compile(ctx context.Context, dir, pkg, platform, out string, goFlags []string) error {
	args := append([]string{"build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", out}, goFlags...)
	output, err := goCommand(ctx, dir, platform, append(args, pkg)...).CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("building %s needs the Go toolchain, and go is not on the PATH; get it from https://go.dev/dl", dir)
	case err != nil && len(output) == 0:
		return fmt.Errorf("building %s: %w", dir, err)
	case err != nil:
		return fmt.Errorf("building %s for %s failed:\n%s", dir, platform, bytes.TrimSpace(output))
	}
	// Of a library, go build writes an archive without a word.
	if Platform(out) == "" {
		_ = os.Remove(out)
		return fmt.Errorf("%s is not a program; a plugin is package main, with a main function that calls sdk.Main", dir)
	}
	return nil
}

// Platform is what a Go executable was built for. It is empty for any other file.
func Platform(executable string) string {
	info, err := buildinfo.ReadFile(executable)
	if err != nil {
		return ""
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	if settings["GOOS"] == "" {
		return ""
	}
	return settings["GOOS"] + "/" + settings["GOARCH"]
}
