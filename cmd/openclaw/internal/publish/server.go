package publish

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/build"
	"github.com/openclaw-go/openclaw/cmd/openclaw/internal/capture"
	"github.com/openclaw-go/openclaw/loader"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/schema"
	"github.com/openclaw-go/openclaw/schema/diag"
)

// nodeTree gives the one archive of a Node plugin's files for each platform that it runs on.
func (p *Publisher) nodeTree(ctx context.Context, source *schema.Source, to *registry.Repository, scratch string) (map[string]string, error) {
	m, archive := source.Manifest, filepath.Join(scratch, "tree.tar")
	if len(p.Binaries) > 0 {
		return nil, errors.New("--binary is for a plugin that is one executable, and this one runs on Node")
	}
	p.Notef("packing %s %s", m.ID, m.Version)
	nativePart, err := build.NodeTree(ctx, source, archive)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(archive)
	if err == nil {
		err = to.CheckSize(registry.Executable{Size: info.Size()})
	}
	if err != nil {
		return nil, err
	}
	platforms, here := p.platformsToBuild(to), []string{registry.ThisPlatform()}
	if nativePart != "" && !slices.Equal(platforms, here) {
		if len(p.Platforms) > 0 {
			return nil, fmt.Errorf("%s is a native add-on, so this machine can publish the plugin only for %s", nativePart, here[0])
		}
		p.Notef("notice: %s is a native add-on, so the release is for %s alone", diag.Line(nativePart), here[0])
		platforms = here
	}
	files := map[string]string{}
	for _, platform := range platforms {
		files[platform] = archive
	}
	return files, p.checkServer(ctx, source, loader.Plugin{Manifest: m, Executable: archive})
}

// checkServer holds the manifest's tools to the server's own. The server gets no network and no secret for this.
func (p *Publisher) checkServer(ctx context.Context, source *schema.Source, plugin loader.Plugin) error {
	m := source.Manifest
	if len(m.Tools) == 0 {
		return fmt.Errorf("the manifest has no tools; run `%s`", diag.Command("capture", filepath.Dir(source.File)))
	}
	if err := p.Confine(ctx, &plugin); err != nil {
		return err
	}
	plugin.Manifest = new(*m)
	plugin.Manifest.Permissions.Network = nil
	listed, err := capture.Ask(ctx, plugin, nil)
	if failure, ok := errors.AsType[*capture.Failure](err); ok {
		p.Notef("notice: the tools of %s were not compared with its server's, which did not list them offline: %v", m.ID, failure)
		return nil
	} else if err != nil {
		return err
	}
	notices, err := listed.Check(source)
	for _, notice := range notices {
		p.Notef("notice: %s", notice)
	}
	return err
}
