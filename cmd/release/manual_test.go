package main

import "testing"

func TestAnArchiveHoldsTheWholeManual(t *testing.T) {
	t.Chdir("../..")
	files, err := manual()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"README.md", "docs/cli.md", "docs/guides/review.png", "docs/reference/config.md"} {
		if file := files[name]; file == nil || len(file.Data) == 0 {
			t.Errorf("%s is missing", name)
		}
	}
}
