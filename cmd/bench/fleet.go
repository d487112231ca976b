//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/openclaw-go/openclaw/cmd/bench/internal/echo"
	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/loader/config"
	"github.com/openclaw-go/openclaw/loader/lock"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/registrytest"
	"github.com/openclaw-go/openclaw/schema"
)

const token = "a-token-for-the-benchmark"

// manifest declares what the benchmark's plugin binds for these entries.
func manifest(id, entries string) *schema.Manifest {
	m := &schema.Manifest{
		APIVersion: schema.APIVersion, ID: id, Name: entries, Version: "1.0.0", Description: "A plugin of the benchmark.",
		Tools: map[string]schema.Tool{}, Permissions: schema.Permissions{Workspace: schema.AccessNone, MemoryMiB: schema.DefaultMemoryMiB},
	}
	tools := func(input string, names ...string) {
		for _, name := range names {
			m.Tools[name] = schema.Tool{Description: "Does what " + name + " should.", EnabledByDefault: true, InputSchema: json.RawMessage(input)}
		}
	}
	for _, entry := range strings.Fields(entries) {
		switch kind, detail, _ := strings.Cut(entry, ":"); kind {
		case "echo":
			tools(echo.Schema, detail)
		case "echoes":
			tools(echo.Schema, echo.Names(id, must(strconv.Atoi(detail)))...)
		case "repeat":
			tools(`{"type":"object"}`, kind)
			m.Permissions.MemoryMiB = 4096 // it makes all its answers at once
		case "fetch":
			tools(`{"type":"object"}`, kind)
			m.Permissions.Network = []string{detail}
		case "steps":
			tools(`{"type":"object"}`, kind)
		case "chatter":
			tools(`{"type":"object"}`, kind)
			m.Channels = map[string]schema.Channel{"chat": {Label: "Chat", ChatTypes: []string{"direct"}, TextChunkLimit: 4096}}
		case "route":
			m.Routes = map[string]schema.Route{"count": {Path: "/count", Auth: schema.AuthGateway}}
		case "service":
			m.Services = map[string]schema.Service{"idle": {}}
		case "guard":
			m.Hooks = map[schema.HookName]schema.Hook{schema.BeforeToolCall: {May: schema.MayBlock}}
		case "observer":
			m.Hooks = map[schema.HookName]schema.Hook{schema.AfterToolCall: {}}
		}
	}
	return must(schema.Parse(m.Canonical()))
}

func manifests(count int, prefix, entries string) []*schema.Manifest {
	all := make([]*schema.Manifest, count)
	for i := range all {
		all[i] = manifest(fmt.Sprint(prefix, i), entries)
	}
	return all
}

func echoManifest() *schema.Manifest { return manifest("echo", "echo:echo") }

// home publishes plugins, signed, under prefix and installs them as a user would. A nil executable is the benchmark's plugin.
func (b *bench) home(prefix string, executable func(i int) []byte, plugins ...*schema.Manifest) string {
	home, key, own := b.tempDir(), registrytest.Key(b), must(os.ReadFile(b.program("plugin")))
	if prefix == "" {
		prefix = "oci:" + b.tempDir()
	}
	writeFile(filepath.Join(home, "openclaw.yaml"), "gateway: {token: "+token+"}\n")
	install := []string{"install", "--yes"}
	for i, m := range plugins {
		code := own
		if executable != nil {
			code = executable(i)
		}
		registrytest.Publish(b, prefix+"/"+m.ID, m, code, key)
		install = append(install, prefix+"/"+m.ID)
	}
	output(b.openclaw(home, install...))
	return home
}

// crowdedHome has the echo plugin and others that are locked, stored and signed, but never started.
// They have a few bytes for an executable: compressing a real one a thousand times takes minutes.
func (b *bench) crowdedHome(others []*schema.Manifest) string {
	home, layouts, key := b.home("", nil, echoManifest()), b.tempDir(), registrytest.Key(b)
	paths := must(config.Locate(config.Options{Home: home}))
	locked, settings := must(lock.Read(paths.LockFile)), string(must(os.ReadFile(paths.File)))
	for _, m := range others {
		source := "oci:" + filepath.Join(layouts, m.ID)
		locked.Plugins[m.ID] = b.lockEntry(source, registrytest.Publish(b, source, m, []byte(m.ID), key))
		settings += fmt.Sprintf("    %s:\n      source: %s\n      version: ^1.0.0\n", m.ID, source)
	}
	check(locked.Write(paths.LockFile))
	writeFile(paths.File, settings)
	output(b.openclaw(home, "install", "--frozen"))
	return home
}

func (b *bench) lockEntry(source string, release *registry.Release) lock.Entry {
	client := registry.NewClient(registry.Options{})
	defer client.Close()
	repository := must(client.Open(must(registry.ParseReference(source))))
	signed := must(repository.Signatures(context.Background(), release.Digest))[0]
	entry := lock.Entry{Release: lock.Release{
		Source: source, Version: release.Manifest.Version, Digest: string(release.Digest),
		Signer: signed.Key.String(), Signature: string(signed.Digest),
	}}
	entry.Grant(release.Manifest)
	return entry
}

func (b *bench) open(options loader.Options) *loader.Host {
	options.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	host := must(loader.Open(options))
	b.Cleanup(func() { _ = host.Close() })
	return host
}

// scratchHost runs the benchmark's executable, sandboxed, under each manifest.
func (b *bench) scratchHost(options loader.Options, plugins ...*schema.Manifest) *loader.Host {
	options.Config = config.Scratch(b.tempDir())
	for _, m := range plugins {
		options.Plugins = append(options.Plugins, loader.Plugin{Manifest: m, Executable: b.program("plugin")})
	}
	return b.open(options)
}

func (b *bench) serve(home string) *server {
	address := freeAddress()
	return b.start(b.openclaw(home, "serve", "--listen", address), address)
}
