package oci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// download reads a blob, and goes on from where it was when the connection breaks.
type download struct {
	ctx      context.Context
	from     *remote
	url      string
	body     io.ReadCloser
	offset   int64
	failures int
	// err is why the download was given up.
	err error
}

func (d *download) Read(p []byte) (int, error) {
	for d.err == nil {
		n, err := d.body.Read(p)
		if n > 0 {
			d.offset += int64(n)
			d.failures = 0
			return n, nil // a body repeats its error on the next read
		}
		if err == nil || err == io.EOF {
			return 0, err
		}
		d.err = d.from.host.explain(d.resume(err))
	}
	return 0, d.err
}

func (d *download) resume(cause error) error {
	_ = d.body.Close()
	if d.failures += weight(cause); d.failures >= maxTries {
		// Not wrapped: to a decoder, an unexpected EOF would look like a fault of the content.
		return fmt.Errorf("the download keeps breaking off after %d bytes (%s); try again later", d.offset, cause.Error())
	}
	if err := sleep(d.ctx, backoff(d.failures)); err != nil {
		return err
	}
	resp, err := d.from.get(d.ctx, d.url, http.Header{"Range": {fmt.Sprintf("bytes=%d-", d.offset)}}) //nolint:bodyclose // Close does
	// Nexus can fail on Range, and still send the whole blob.
	if status := statusOf(err); status == http.StatusInternalServerError || status == http.StatusRequestedRangeNotSatisfiable {
		resp, err = d.from.get(d.ctx, d.url, nil) //nolint:bodyclose // Close does
	}
	if err != nil {
		return err
	}
	d.body = resp.Body
	// A server may ignore Range and send the whole blob, or start earlier than it was asked to.
	var start int64
	if resp.StatusCode == http.StatusPartialContent {
		if _, err := fmt.Sscanf(resp.Header.Get("Content-Range"), "bytes %d-", &start); err != nil || start < 0 || start > d.offset {
			return errors.New("it resumed a download at the wrong place; try again")
		}
	}
	if _, err := io.CopyN(io.Discard, d.body, d.offset-start); err != nil {
		return d.resume(err)
	}
	return nil
}

func (d *download) Close() error { return d.body.Close() }
