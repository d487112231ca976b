package install

import (
	"context"
	"errors"
	"os"

	"github.com/openclaw-go/openclaw/loader/internal/store"
	"github.com/openclaw-go/openclaw/registry"
	"github.com/openclaw-go/openclaw/registry/signature"
)

// origin is where the releases of one source come from. Nothing that it returns is trusted yet.
type origin interface {
	Fetch(context.Context, registry.Reference) (*registry.Release, error)
	Signature(ctx context.Context, signature registry.Digest) (registry.Signature, error)
	Signatures(ctx context.Context, release registry.Digest) ([]registry.Signature, error)
	WhyUnsigned(ctx context.Context, release registry.Digest) string
	Versions(context.Context) ([]string, error)
	Notices(ctx context.Context, id string, keys ...signature.PublicKey) (registry.Notices, error)
	// pull leaves the release in the store, with an intact executable for this platform.
	pull(context.Context, *registry.Release) error
}

// online is a registry or a layout folder.
type online struct {
	*registry.Repository
	store *store.Store
}

func (o online) pull(ctx context.Context, release *registry.Release) error {
	return o.store.Pull(ctx, o.Repository, release)
}

// open returns the origin of ref, and the reference to fetch from it. A source folder is built first.
func (r *resolver) open(ctx context.Context, ref registry.Reference) (origin, registry.Reference, error) {
	if r.in.Offline && (ref.Kind != registry.Source || ref.Digest != "") {
		return offline{store: r.store, pulls: pullsDir(r.cfg.Home, r.cfg.Resolver().Name(ref))}, ref, nil
	}
	if ref.Kind == registry.Source {
		if r.in.Build == nil {
			return nil, ref, errors.New("this program cannot build plugin source; publish the plugin and install that")
		}
		layout, err := os.MkdirTemp("", "openclaw-build-")
		if err != nil {
			return nil, ref, err
		}
		r.mu.Lock()
		r.buildDirs = append(r.buildDirs, layout)
		r.mu.Unlock()
		if ref, err = r.in.Build(ctx, r.cfg.Resolver().Path(ref.Name), layout); err != nil {
			return nil, ref, err
		}
	}
	repository, err := r.repository(ref)
	return online{repository, r.store}, ref, err
}

// repository opens a reference that is written as in the config.
func (r *resolver) repository(ref registry.Reference) (*registry.Repository, error) {
	ref, err := r.cfg.Resolver().Resolve(ref)
	if err != nil {
		return nil, err
	}
	return r.client.Snapshot(ref)
}
