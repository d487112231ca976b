package atomicfile

import (
	"errors"
	"os"
	"sync"
	"syscall"
)

// Go aligns an allocation of this size to a page, as direct writes need.
const blockSize = 512 << 10

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// bulkWriter sends whole blocks straight to the disk, where they must go before the file counts anyway.
// Copying them through the page cache first costs much CPU time, and leaves all the
// disk's work to the final flush.
type bulkWriter struct {
	file    *os.File
	block   *[blockSize]byte
	filled  int
	started bool
}

func newBulkWriter(file *os.File) *bulkWriter {
	return &bulkWriter{file: file, block: blocks.Get().(*[blockSize]byte)}
}

func (w *bulkWriter) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		n := copy(w.block[w.filled:], p[written:])
		if w.filled, written = w.filled+n, written+n; w.filled == blockSize {
			err = w.writeBlock()
		}
	}
	return written, err
}

func (w *bulkWriter) writeBlock() error {
	if !w.started {
		w.started = true
		setDirect(w.file, true)
	}
	w.filled = 0
	n, err := w.file.Write(w.block[:])
	if errors.Is(err, syscall.EINVAL) { // the file system took the flag, but wants another alignment
		setDirect(w.file, false)
		_, err = w.file.Write(w.block[n:])
	}
	return err
}

// finish writes what is left, which is no whole block.
func (w *bulkWriter) finish() error {
	defer blocks.Put(w.block)
	if w.started {
		setDirect(w.file, false)
	}
	_, err := w.file.Write(w.block[:w.filled])
	return err
}
