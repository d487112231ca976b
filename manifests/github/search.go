package main

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
)

// excerptSize keeps a page of results small enough for a model to read.
const excerptSize = 300

type searchResult struct {
	Total int `json:"total_count"`
	// Incomplete is set when GitHub ran out of time, and there may be matches that it did not count.
	Incomplete bool     `json:"incomplete_results,omitempty"`
	Items      []thread `json:"items"`
}

func (t *tools) GithubSearch(ctx context.Context, in GithubSearchInput) (any, error) {
	found, err := t.searchFor(ctx, in, "")
	// Some kinds of token may not search issues and pull requests in one request.
	refused, ok := errors.AsType[*refusal](err)
	if !ok || refused.status != http.StatusUnprocessableEntity || !strings.Contains(refused.said, "is:pull-request") {
		return found, err
	}
	issues, err := t.searchFor(ctx, in, " is:issue")
	if err != nil {
		return issues, err
	}
	pulls, err := t.searchFor(ctx, in, " is:pull-request")
	found = searchResult{Total: issues.Total + pulls.Total, Incomplete: issues.Incomplete || pulls.Incomplete, Items: []thread{}}
	// The two rankings cannot be compared, so they take turns.
	for rank := range in.Limit {
		for _, items := range [][]thread{issues.Items, pulls.Items} {
			if rank < len(items) && len(found.Items) < in.Limit {
				found.Items = append(found.Items, items[rank])
			}
		}
	}
	return found, err
}

func (t *tools) searchFor(ctx context.Context, in GithubSearchInput, qualifier string) (found searchResult, err error) {
	query := url.Values{"q": {in.Query + qualifier}}
	if in.Sort != "" {
		query.Set("sort", string(in.Sort))
	}
	items, _, err := list(ctx, t.client, "/search/issues", query, in.Limit, func(a answer) ([]thread, error) {
		page, err := decode[searchResult](a)
		found.Total, found.Incomplete = page.Total, found.Incomplete || page.Incomplete
		for i := range page.Items {
			page.Items[i].Body = clip(page.Items[i].Body, excerptSize)
		}
		return page.Items, err
	})
	found.Items = append([]thread{}, items...)
	return found, err
}
