package publish

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
)

func (p *Publisher) platformsToBuild(to *registry.Repository) []string {
	switch {
	case len(p.Platforms) > 0 || len(p.Binaries) > 0:
		return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(p.Platforms))), func(platform string) bool {
			return p.Binaries[platform] != ""
		})
	case to.Embedded():
		return []string{registry.ThisPlatform()}
	}
	return build.DefaultPlatforms
}

// executables gives a file for each platform, having checked that the plugin binds.
func (p *Publisher) executables(ctx context.Context, source *schema.Source, to *registry.Repository, scratch string) (map[string]string, error) {
	if source.Manifest.RunsOnNode() {
		return p.nodeTree(ctx, source, to, scratch)
	}
	files := map[string]string{}
	for platform, file := range p.Binaries {
		if err := checkBinary(to, platform, file); err != nil {
			return nil, fmt.Errorf("--binary %s: %w", platform, err)
		}
		files[platform] = file
	}
	compile := func(platform string) error {
		if files[platform] != "" {
			return nil
		}
		p.Notef("building %s %s for %s", source.Manifest.ID, source.Manifest.Version, platform)
		files[platform] = filepath.Join(scratch, strings.ReplaceAll(platform, "/", "-")+".exe")
		return build.Plugin(ctx, source, platform, files[platform])
	}

	// This platform comes first, wanted or not: it is the one on which the binding can be checked.
	here, wanted := registry.ThisPlatform(), p.platformsToBuild(to)
	if len(wanted) == 0 && files[here] == "" {
		p.Notef("warning: no executable runs on %s, so the binding to the manifest is not checked", here)
		return files, nil
	}
	if err := compile(here); err != nil {
		return nil, err
	}
	if err := p.checkBinding(ctx, source, files[here], scratch); err != nil {
		return nil, err
	}
	for _, platform := range wanted {
		if err := compile(platform); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(files, func(platform, _ string) bool { return !slices.Contains(wanted, platform) && p.Binaries[platform] == "" })
	return files, nil
}

func checkBinary(to *registry.Repository, platform, file string) error {
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file", file)
	}
	if built := build.Platform(file); built != "" && built != platform {
		return fmt.Errorf("%s was built for %s", file, built)
	}
	return to.CheckSize(registry.Executable{Size: info.Size()})
}

// checkBinding runs a copy, since a file that came through a CI artifact has lost its right to be run.
func (p *Publisher) checkBinding(ctx context.Context, source *schema.Source, executable, scratch string) error {
	m := source.Manifest
	spec := loader.Plugin{Manifest: m, Executable: filepath.Join(scratch, m.ID+".check.exe")}
	if err := build.Copy(executable, spec.Executable); err != nil {
		return err
	}
	file, err := os.Open(spec.Executable)
	if err != nil {
		return err
	}
	defer file.Close()
	sum, err := digest.FromReader(file)
	if err != nil {
		return err
	}
	spec.SHA256 = sum.Encoded()
	if m.MCP != nil {
		return p.checkServer(ctx, source, spec)
	}
	if err := p.Confine(ctx, &spec); err != nil {
		return err
	}
	if err := loader.Check(ctx, spec); err != nil {
		return fmt.Errorf("%s fails the binding check: %w", m.ID, err)
	}
	return nil
}
