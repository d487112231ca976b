package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	spec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/openclaw-go/openclaw/registry/internal/oci"
)

const (
	// maxTransfers is how many blobs are read at once.
	maxTransfers = 8
	// maxRequests lets the next downloads make their round trip while they wait for a decoder.
	maxRequests = 2 * maxTransfers
	// packWindow keeps a decoder's memory small. A larger one saves next to nothing of a Go program.
	packWindow = 1 << 20
	// maxWindow bounds the memory that a stranger's blob can claim.
	maxWindow = 8 << 20
)

// decoderPool bounds the downloads that are read at once, and lets them reuse each other's buffers.
type decoderPool struct{ idle chan *zstd.Decoder }

func newDecoderPool() *decoderPool {
	pool := &decoderPool{make(chan *zstd.Decoder, maxTransfers)}
	for range maxTransfers {
		pool.idle <- nil
	}
	return pool
}

func (p *decoderPool) use(ctx context.Context, work func(*zstd.Decoder) error) (err error) {
	var decoder *zstd.Decoder
	select {
	case decoder = <-p.idle:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { p.idle <- decoder }()
	if decoder == nil {
		// zstd's own checksum would add nothing to the two SHA-256 checks.
		decoder, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false),
			zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow), zstd.IgnoreChecksum(true))
		if err != nil {
			return err
		}
	}
	return work(decoder)
}

func compress(to io.Writer, from io.Reader) error {
	encoder, err := zstd.NewWriter(to, zstd.WithEncoderLevel(zstd.SpeedDefault), zstd.WithWindowSize(packWindow),
		zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	_, err = encoder.ReadFrom(from)
	return cmp.Or(err, encoder.Close())
}

// checkSize refuses an executable that is past the limit, before any of it is moved.
func (c *Client) checkSize(size int64) error {
	if size > c.options.MaxExecutable {
		return fmt.Errorf("the executable is too large: %.1f MiB, and the limit is %d MiB; limits.executableMiB in the config raises it",
			float64(size)/(1<<20), c.options.MaxExecutable>>20)
	}
	return nil
}

// CheckSize refuses an executable that is past the client's limit.
func (r *Repository) CheckSize(e Executable) error { return r.client.checkSize(e.Size) }

func (c *Client) checkBuild(b build) error {
	if err := c.checkSize(b.executable.Size); err != nil {
		return err
	}
	if b.layer.Size > b.executable.Size+b.executable.Size/64+4096 {
		return errors.New("malformed release: the blob is larger than the executable that it is said to hold")
	}
	return nil
}

// Download writes the executable for one platform. It streams, so what it wrote is to be
// trusted only if it returns nil.
func (r *Repository) Download(ctx context.Context, release *Release, platform string, to io.Writer) error {
	if _, err := release.Executable(platform); err != nil {
		return err
	}
	if err := r.download(ctx, release.String(), release.builds[platform], to); err != nil {
		return fmt.Errorf("downloading %s: %w", r.releaseName(release.Manifest.Version, ""), err)
	}
	return nil
}

func (r *Repository) download(ctx context.Context, name string, b build, to io.Writer) error {
	if err := r.client.checkBuild(b); err != nil {
		return err
	}
	if err := r.client.requests.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.client.requests.Release(1)
	blob, err := r.backend.Blob(ctx, b.layer.Digest)
	if err != nil {
		return err
	}
	if !r.local {
		blob = r.client.track("downloading "+name, blob, b.layer.Size)
	}
	defer blob.Close()
	return r.client.decoders.use(ctx, func(decoder *zstd.Decoder) error { return unpack(to, blob, b, decoder) })
}

func unpack(to io.Writer, blob io.Reader, b build, decoder *zstd.Decoder) error {
	packed := oci.NewChecker(b.layer)
	unpacked := oci.NewChecker(spec.Descriptor{Digest: b.executable.Digest, Size: b.executable.Size})
	source := &firstError{from: io.TeeReader(blob, packed)}
	sink := &firstError{to: io.MultiWriter(unpacked, to)}
	if err := decoder.Reset(source); err != nil {
		return err
	}
	_, err := decoder.WriteTo(sink)
	if sink.err != nil {
		return sink.err
	}
	// A damaged blob fails to decode before its digest is known, and the digest is the better explanation.
	_, _ = io.Copy(io.Discard, source)
	if cause := cmp.Or(source.err, packed.Verdict()); cause != nil {
		return cause
	}
	if err != nil {
		return fmt.Errorf("the executable cannot be decompressed: %w", err)
	}
	return unpacked.Verdict()
}

// firstError remembers the failure of a reader or writer, which a decoder would blur with its own.
type firstError struct {
	from io.Reader
	to   io.Writer
	err  error
}

func (f *firstError) Read(p []byte) (int, error) {
	if f.err != nil {
		return 0, f.err
	}
	n, err := f.from.Read(p)
	if !errors.Is(err, io.EOF) {
		f.err = err
	}
	return n, err
}

func (f *firstError) Write(p []byte) (n int, err error) {
	n, f.err = f.to.Write(p)
	return n, f.err
}
