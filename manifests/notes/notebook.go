package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/openclaw-go/openclaw/sdk"
)

const formatVersion = 1

// notebook is one agent's notes: a file of JSON lines that only ever grows.
// Writers take turns under a lock. Readers need none, since they skip a line that is not whole.
type notebook struct{ folder string }

type line struct {
	Version int `json:"v"`
	note
}

func (b notebook) path() string { return filepath.Join(b.folder, "notes.jsonl") }

// append returns once the note is on disk.
func (b notebook) append(ctx context.Context, n note) error {
	record, err := json.Marshal(line{formatVersion, n})
	if err != nil {
		return err
	}
	unlock, err := sdk.LockFile(ctx, filepath.Join(b.folder, "notes.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	if err := sdk.AppendLine(b.path(), record); err != nil {
		return err
	}
	return sdk.SyncFile(b.path())
}

// each visits the notes, oldest first.
func (b notebook) each(ctx context.Context, visit func(note)) error {
	file, err := os.Open(b.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	reader := bufio.NewReaderSize(file, 64<<10)
	for ctx.Err() == nil {
		record, err := reader.ReadBytes('\n')
		var l line
		if json.Unmarshal(record, &l) == nil && l.Version == formatVersion {
			visit(l.note)
		} else if l.Version > formatVersion {
			return fmt.Errorf("the notes are in format %d, from a newer version of this plugin; update the plugin", l.Version)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}
