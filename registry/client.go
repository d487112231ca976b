// Package registry moves plugins to and from OCI registries and layout folders. It runs nothing,
// and leaves the choice of whom to trust to its caller.
//
// Start at [NewClient]: [Client.Open] gives a [Repository], whose [Repository.Fetch] gives a
// [Release], which is all of a plugin but its executables.
// [Resolver] says where a reference leads, and [Trust] whose signatures count.
package registry

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/openclaw-go/openclaw/registry/internal/oci"
)

const defaultMaxExecutable = 512 << 20

// ErrNotFound means that there is no such repository, version or content.
// A registry that fails or denies access is never reported so.
var ErrNotFound = oci.ErrNotFound

// ErrDenied means that a registry refuses this caller.
var ErrDenied = oci.ErrDenied

// ErrNoList means that a registry does not let this caller list versions. It is also an [ErrDenied].
var ErrNoList = oci.ErrNoList

// ErrMismatch means that content is not what its digest says.
var ErrMismatch = oci.ErrMismatch

type notFoundError string

func (e notFoundError) Error() string { return string(e) }
func (notFoundError) Unwrap() error   { return ErrNotFound }

func notFoundf(format string, args ...any) error { return notFoundError(fmt.Sprintf(format, args...)) }

// Mirror redirects reads of the repository From, and of those below it, to To, which may be oci:DIR.
type Mirror struct{ From, To string }

// Options configure a [Client]. All are optional.
type Options struct {
	// Home holds the embedded registry and private CA certificates.
	Home string
	// Registry is the prefix under which bare ids are looked up; empty is the embedded registry.
	Registry string
	// Insecure lists the hosts, besides loopback, that may speak plain HTTP.
	Insecure []string
	Mirrors  []Mirror
	// MaxExecutable limits an executable's uncompressed size, in bytes. The default is 512 MiB.
	MaxExecutable int64
	// StallTimeout is how long a transfer may stand still before it is tried again.
	StallTimeout time.Duration
	Warn         func(string)
	Progress     Progress
}

// Client shares connections, pings and credentials among the repositories of one job.
// It is safe for concurrent use, and bounds its own downloads.
type Client struct {
	options  Options
	network  *oci.Network
	requests *semaphore.Weighted
	decoders *decoderPool
}

// NewClient makes a client, without any I/O.
func NewClient(options Options) *Client {
	options.MaxExecutable = cmp.Or(options.MaxExecutable, defaultMaxExecutable)
	network := &oci.Network{Insecure: options.Insecure, StallTimeout: options.StallTimeout, Warn: options.Warn}
	if options.Home != "" {
		network.CertDir = filepath.Join(options.Home, "certs.d")
	}
	return &Client{options: options, network: network, requests: semaphore.NewWeighted(maxRequests), decoders: newDecoderPool()}
}

func (c *Client) warnf(format string, args ...any) {
	if c.options.Warn != nil {
		c.options.Warn(fmt.Sprintf(format, args...))
	}
}

// Close drops the idle connections.
func (c *Client) Close() { c.network.Close() }

// Login checks credentials with a registry, and saves them in the Docker keychain. The address may be
// a URL or a repository's name. It returns the host, and the file or helper that holds the credentials.
func (c *Client) Login(ctx context.Context, address, username, password string) (host, keychain string, err error) {
	host, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(address), "https://"), "http://"), "/")
	if err := checkHost(host); err != nil {
		return "", "", err
	}
	keychain, err = c.network.Login(ctx, host, username, password)
	return host, keychain, err
}

// Repository holds the releases of one plugin. It is safe for concurrent use.
type Repository struct {
	client  *Client
	backend oci.Repository
	ref     Reference
	// mirror is where reads go instead of name, if anywhere.
	name, mirror    string
	embedded, local bool
	sharedMirror    bool

	mu sync.Mutex
	// seenTags were read or written here. A registry may cache its list of tags, and leave them out.
	seenTags []string
	// sorted is what listedTags were last sorted to, which takes long for thousands.
	listedTags []string
	sorted     []taggedVersion
}

// Name is the repository's full name, whatever mirror serves it: HOST/REPO, oci:DIR with an
// absolute path, or the plugin's id in the embedded registry.
func (r *Repository) Name() string { return r.name }

// Reference is [Repository.Name] as a reference.
func (r *Repository) Reference() Reference { return r.ref }

// Embedded reports whether the repository is in the home's own registry.
func (r *Repository) Embedded() bool { return r.embedded }

// Local reports whether the repository is a folder on this machine.
func (r *Repository) Local() bool { return r.local }

// SharedMirror reports whether reads go to a folder that answers for every repository below a mirror's From.
func (r *Repository) SharedMirror() bool { return r.sharedMirror }

// String names the repository in messages.
func (r *Repository) String() string {
	if r.mirror != "" {
		return r.name + " (mirrored at " + r.mirror + ")"
	}
	return r.name
}

// Open gives the repository of ref for reading, through the mirror with the longest matching prefix.
func (c *Client) Open(ref Reference) (*Repository, error) {
	origin, err := c.Origin(ref)
	if err != nil {
		return nil, err
	}
	var best Mirror
	for _, m := range c.options.Mirrors {
		m.From = strings.TrimSuffix(m.From, "/")
		if len(m.From) > len(best.From) && len(m.From) <= len(origin.name) && strings.EqualFold((origin.name + "/")[:len(m.From)+1], m.From+"/") {
			best = m
		}
	}
	if best.From == "" {
		return origin, nil
	}
	target, err := Join(best.To, origin.name[len(best.From):])
	if err != nil {
		return nil, fmt.Errorf("the mirror of %s: %w", best.From, err)
	}
	// A folder that one plugin was copied to directly serves as well as a tree of them.
	root := strings.TrimPrefix(best.To, layoutPrefix)
	shared := target.Kind == Layout && !oci.Layout(target.Name).Exists() && oci.Layout(root).Exists()
	if shared {
		target.Name = root
	}
	mirrored, err := c.Origin(target)
	if err != nil {
		return nil, err
	}
	mirrored.ref = origin.ref
	mirrored.name, mirrored.mirror, mirrored.sharedMirror = origin.name, mirrored.name, shared
	return mirrored, nil
}

// Snapshot is [Client.Open] for one look at a repository: it reads each list and manifest only once.
func (c *Client) Snapshot(ref Reference) (*Repository, error) {
	r, err := c.Open(ref)
	if err == nil {
		r.backend = oci.Snapshot(r.backend)
	}
	return r, err
}

// Origin gives the repository of ref for reading, whatever mirrors there are.
func (c *Client) Origin(ref Reference) (*Repository, error) { return c.open(ref, false) }

// Destination gives the repository of ref for writing.
func (c *Client) Destination(ref Reference) (*Repository, error) { return c.open(ref, true) }

func (c *Client) open(ref Reference, push bool) (_ *Repository, err error) {
	if ref.Kind == Source {
		return nil, fmt.Errorf("%s is a source folder, not a repository; write oci:%[1]s for an OCI layout", ref.Name)
	}
	if ref, err = (Resolver{Registry: c.options.Registry}).Resolve(ref); err != nil {
		return nil, err
	}
	r := &Repository{client: c, ref: Reference{Kind: ref.Kind, Name: ref.Name}, name: ref.Repository()}
	r.local = ref.Kind != Remote
	switch ref.Kind {
	case Remote:
		if _, err = ParseReference(ref.Name); err == nil {
			r.backend, err = c.network.Repository(ref.Name, push)
		}
	case Layout:
		r.backend = oci.Layout(ref.Name)
	case Bare:
		r.embedded, r.backend = true, oci.Layout(filepath.Join(c.options.Home, "registry", ref.Name))
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}
