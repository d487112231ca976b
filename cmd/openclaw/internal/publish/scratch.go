package publish

import (
	"context"
	"math"
	"os"
	"path/filepath"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/generate"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
)

// Scratch builds the plugin in dir for this platform and publishes it, unsigned, to a new layout
// folder. Whoever pulls it from there checks its size and its binding.
func Scratch(ctx context.Context, dir, layout string, warn func(string)) (ref registry.Reference, err error) {
	source, err := schema.Load(dir)
	if err != nil {
		return ref, err
	}
	if err := generate.RefuseStale(filepath.Dir(source.File), source.Manifest); err != nil {
		warn(err.Error())
	}
	scratch, err := os.MkdirTemp("", "openclaw-build-")
	if err != nil {
		return ref, err
	}
	defer os.RemoveAll(scratch)
	executable := filepath.Join(scratch, "plugin")
	if err := build.Plugin(ctx, source, registry.ThisPlatform(), executable); err != nil {
		return ref, err
	}

	client := registry.NewClient(registry.Options{MaxExecutable: math.MaxInt64})
	packed, err := client.Pack(source.Manifest, map[string]string{registry.ThisPlatform(): executable})
	if err != nil {
		return ref, err
	}
	defer packed.Close()
	ref = registry.Reference{Kind: registry.Layout, Name: layout, Version: source.Manifest.Version, Digest: packed.Digest}
	to, err := client.Destination(ref)
	if err != nil {
		return ref, err
	}
	return ref, to.Push(ctx, packed, nil)
}
