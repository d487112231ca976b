// Package dev rebuilds a plugin whenever its source is saved, and swaps it into a running host. Start at [Loop].
package dev

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/generate"
	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
)

// Loop keeps the plugin in Dir current in Host.
type Loop struct {
	Dir  string
	Host *loader.Host
	// Scratch takes the executables.
	Scratch string
	// Confine decides whether a build runs in the sandbox.
	Confine func(context.Context, *loader.Plugin) error
	// Configure gives a build its config.
	Configure func(*loader.Plugin) error
	// Built is told of each attempt. After an error the last good build, if there is one, goes on serving.
	Built func(m *schema.Manifest, took time.Duration, err error)

	builds  int
	id      string
	serving string
	// imports are the files that the manifest was last read from.
	imports []string
}

// Run builds now and after each change, until ctx ends.
func (l *Loop) Run(ctx context.Context) error {
	w, err := newWatcher()
	if err != nil {
		return err
	}
	defer w.close()
	for ctx.Err() == nil {
		start := time.Now()
		// Before the build, so that a save during it is not missed; and after, for what the manifest turned out to import.
		w.follow(sourceFiles(ctx, l.Dir))
		m, err := l.rebuild(ctx)
		w.follow(l.imports)
		if ctx.Err() == nil {
			l.Built(m, time.Since(start), err)
		}
		w.awaitChange(ctx)
	}
	return nil
}

func (l *Loop) rebuild(ctx context.Context) (*schema.Manifest, error) {
	l.builds++
	// Each build has a folder of its own, since the one before must be able to restart.
	folder := filepath.Join(l.Scratch, fmt.Sprint("build-", l.builds))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	defer func() {
		if folder != l.serving {
			_ = loader.RemoveScratch(folder)
		}
	}()
	plugin := loader.Plugin{Executable: filepath.Join(folder, "plugin.exe")}
	source, err := l.build(ctx, plugin.Executable)
	if err != nil {
		return nil, err
	}
	m := source.Manifest
	if l.id != "" && l.id != m.ID {
		return nil, fmt.Errorf("the id changed from %s to %s; start dev again", l.id, m.ID)
	}
	l.imports, plugin.Manifest = source.Files, m
	if err := l.Confine(ctx, &plugin); err != nil {
		return nil, err
	}
	if err := l.Configure(&plugin); err != nil {
		return nil, err
	}
	l.id = m.ID
	if err := l.Host.Replace(ctx, plugin); err != nil {
		return nil, err
	}
	_ = loader.RemoveScratch(l.serving)
	l.serving = folder
	// A first build has none to be tried against, so nothing has started it yet.
	_, detach, err := l.Host.Attach(ctx, m.ID)
	if err != nil {
		return nil, err
	}
	detach()
	return m, nil
}

func (l *Loop) build(ctx context.Context, out string) (*schema.Source, error) {
	source, err := schema.Load(l.Dir)
	if err == nil && source.Manifest.MCP != nil {
		return source, build.Plugin(ctx, source, registry.ThisPlatform(), out)
	}
	if err == nil {
		err = generate.Refresh(l.Dir, source.Manifest)
	} else if goFiles, _ := filepath.Glob(filepath.Join(l.Dir, "*.go")); goFiles == nil {
		return nil, err
	}
	// The compiler's complaints come beside the manifest's, so that one save can mend both.
	return source, errors.Join(err, build.Executable(ctx, l.Dir, registry.ThisPlatform(), out))
}
