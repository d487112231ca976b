package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestTheManualWithPublishedServers also follows the sections that TestDocs only parses, with npm's offline cache.
func TestTheManualWithPublishedServers(t *testing.T) {
	const servers = "OPENCLAW_TEST_MCP_SERVERS"
	if os.Getenv(servers) == "" {
		t.Skip("run .ci/full mcp-servers")
	}
	needOnlyLoopback(t)
	for _, page := range manualPages() {
		if strings.Contains(readPage(t, page), servers) {
			t.Run(filepath.Base(page), func(t *testing.T) {
				followPage(t, page, servers, "npm_config_cache", "npm_config_offline")
			})
		}
	}
}
