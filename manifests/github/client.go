package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	apiVersion  = "2022-11-28"
	maxResponse = 16 << 20
	maxPageSize = 100
	maxAttempts = 3
	// GitHub counts concurrent requests towards its secondary rate limit.
	maxConcurrent = 4
)

// client speaks GitHub's REST API.
type client struct {
	baseURL, token string
	http           http.Client
	slots          chan struct{}
	limits         rateLimits
}

func newClient(baseURL, token string) *client {
	c := &client{baseURL: strings.TrimRight(baseURL, "/"), token: token, slots: make(chan struct{}, maxConcurrent)}
	c.http.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		// After a 301, net/http turns a POST into a GET, whose answer would pass for success.
		if len(via) > 5 || next.Method != via[0].Method || !sameOrigin(next.URL, via[0].URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return c
}

// sameOrigin decides where the token may go.
func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

// answer is a response, read whole.
type answer struct {
	status int
	header http.Header
	body   []byte
	from   *url.URL
}

// do makes a request, again if GitHub asks for a short pause or fails on one that changes nothing.
func (c *client) do(ctx context.Context, method, address string, body []byte) (answer, error) {
	resource := resourceCore
	if strings.HasPrefix(address, c.baseURL+"/search/") {
		resource = resourceSearch
	}
	for attempt := 1; ; attempt++ {
		if err := c.limits.await(ctx, resource); err != nil {
			return answer{}, err
		}
		a, err := c.once(ctx, method, address, body)
		limited := err == nil && c.limits.note(resource, a)
		switch {
		case err == nil && a.status < http.StatusMultipleChoices:
			return a, nil
		case limited && attempt < maxAttempts:
			continue
		case err == nil && a.status < http.StatusInternalServerError:
			return a, a.refusal()
		case err == nil:
			err = a.refusal()
		}
		if method != http.MethodGet {
			return a, fmt.Errorf("%w; it may have been carried out anyway, so look before trying again", err)
		}
		if attempt == maxAttempts || sleep(ctx, time.Duration(attempt)*200*time.Millisecond) != nil {
			return a, err
		}
	}
}

func (c *client) once(ctx context.Context, method, address string, body []byte) (answer, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return answer{}, ctx.Err()
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Accept", "application/vnd.github+json")
	request.Header.Set("X-GitHub-Api-Version", apiVersion)
	request.Header.Set("User-Agent", "openclaw-github")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxResponse))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fmt.Errorf("GitHub's answer is over the limit of %d MiB; ask for less with limit", maxResponse>>20)
	}
	return answer{response.StatusCode, response.Header, content, response.Request.URL}, err
}

func decode[T any](a answer) (value T, err error) {
	if err := json.Unmarshal(a.body, &value); err != nil {
		return value, fmt.Errorf("the answer is not that of GitHub's API; check baseUrl: %w", err)
	}
	return value, nil
}

func get[T any](ctx context.Context, c *client, path string) (value T, err error) {
	a, err := c.do(ctx, http.MethodGet, c.baseURL+path, nil)
	if err != nil {
		return value, err
	}
	return decode[T](a)
}

func post[T, Body any](ctx context.Context, c *client, path string, body Body) (value T, err error) {
	content, err := json.Marshal(body)
	if err != nil {
		return value, err
	}
	a, err := c.do(ctx, http.MethodPost, c.baseURL+path, content)
	if err != nil {
		return value, err
	}
	return decode[T](a)
}

// list reads up to limit items, page by page, and reports whether there are more.
func list[T any](ctx context.Context, c *client, path string, query url.Values, limit int, itemsOf func(answer) ([]T, error)) (items []T, more bool, err error) {
	query.Set("per_page", strconv.Itoa(min(limit, maxPageSize)))
	next := c.baseURL + path + "?" + query.Encode()
	for next != "" && len(items) < limit {
		a, err := c.do(ctx, http.MethodGet, next, nil)
		if err != nil {
			return nil, false, err
		}
		page, err := itemsOf(a)
		if err != nil || len(page) == 0 {
			return items, false, err
		}
		items = append(items, page...)
		if next, err = a.nextPage(); err != nil && len(items) < limit {
			return nil, false, err
		}
	}
	return items[:min(len(items), limit)], next != "" || len(items) > limit, nil
}

// nextPage reads the Link header: <address>; rel="next", <address>; rel="last".
func (a answer) nextPage() (string, error) {
	for link := range strings.SplitSeq(strings.Join(a.header.Values("Link"), ","), "<") {
		address, parameters, _ := strings.Cut(link, ">")
		if !strings.Contains(parameters, `rel="next"`) {
			continue
		}
		if next, err := a.from.Parse(address); err == nil && sameOrigin(next, a.from) {
			return next.String(), nil
		}
		return address, fmt.Errorf("the next page is at %.200q, which is not baseUrl's server, so the token is not sent there", address)
	}
	return "", nil
}
