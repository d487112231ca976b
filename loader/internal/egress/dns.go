package egress

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/openclaw-go/openclaw/schema"
)

// maxReply is what resolvers accept in one datagram. Records past it are left out.
const maxReply = 1232

// Answer returns the reply to a plugin's DNS query, or nil if it is none. Only a name that a grant covers
// is looked up, since a query would itself carry data out, and the query is never passed on as it came.
func (d *Dialer) Answer(ctx context.Context, query []byte) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response {
		return nil
	}
	question, err := parser.Question()
	if err != nil {
		return nil
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	records, err := d.records(ctx, question)
	if failure, ok := errors.AsType[*net.DNSError](err); ok && failure.IsNotFound {
		reply.RCode = dnsmessage.RCodeNameError
	} else if err != nil {
		reply.RCode = dnsmessage.RCodeServerFailure
	}
	packed, _ := reply.Pack()
	for _, record := range records {
		reply.Answers = append(reply.Answers, dnsmessage.Resource{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 30}, Body: record,
		})
		longer, err := reply.Pack()
		if err != nil || len(longer) > maxReply {
			break
		}
		packed = longer
	}
	return packed
}

func (d *Dialer) records(ctx context.Context, question dnsmessage.Question) (records []dnsmessage.ResourceBody, err error) {
	name, ok := schema.CanonicalHost(question.Name.String())
	if !ok || !slices.ContainsFunc(d.hosts, func(h schema.Host) bool { return h.MatchesName(name) }) {
		// gRPC asks for a TXT record that it does not need, beside each name.
		if ok && question.Type != dnsmessage.TypeTXT {
			d.report(name, &Denied{Address: name, lookup: true})
		}
		return nil, &net.DNSError{IsNotFound: true}
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	switch question.Type {
	case dnsmessage.TypeA, dnsmessage.TypeAAAA:
		addresses, err := d.addresses(ctx, name)
		for _, address := range addresses {
			if address.Is4() && question.Type == dnsmessage.TypeA {
				records = append(records, &dnsmessage.AResource{A: address.As4()})
			} else if address.Is6() && question.Type == dnsmessage.TypeAAAA {
				records = append(records, &dnsmessage.AAAAResource{AAAA: address.As16()})
			}
		}
		return records, err
	case dnsmessage.TypeSRV:
		_, services, err := d.resolver.LookupSRV(ctx, "", "", name)
		for _, s := range services {
			if target, err := dnsmessage.NewName(s.Target); err == nil {
				records = append(records, &dnsmessage.SRVResource{Priority: s.Priority, Weight: s.Weight, Port: s.Port, Target: target})
			}
		}
		return records, err
	case dnsmessage.TypeTXT:
		texts, err := d.resolver.LookupTXT(ctx, name)
		for _, text := range texts {
			record := &dnsmessage.TXTResource{}
			for ; len(text) > 255; text = text[255:] {
				record.TXT = append(record.TXT, text[:255])
			}
			record.TXT = append(record.TXT, text)
			records = append(records, record)
		}
		return records, err
	}
	return nil, errors.ErrUnsupported
}

// addresses looks up a granted name, and remembers the answer for [Dialer.Dial].
func (d *Dialer) addresses(ctx context.Context, name string) ([]netip.Addr, error) {
	// Some names resolve only at the proxy, so the host passes it the name when the plugin connects.
	proxied := slices.ContainsFunc(d.hosts, func(h schema.Host) bool {
		proxy, _ := d.proxyFor(&url.URL{Scheme: "https", Host: net.JoinHostPort(name, strconv.Itoa(cmp.Or(h.Port, 443)))})
		return proxy != nil && h.MatchesName(name)
	})
	if proxied {
		return []netip.Addr{d.answers.standIn(name)}, nil
	}
	found, err := d.lookup(ctx, "ip", name)
	var addresses []netip.Addr
	for _, address := range found {
		// A name server must not be able to claim another name's stand-in.
		if address = address.Unmap().WithZone(""); !standIns.Contains(address) {
			addresses = append(addresses, address)
			d.answers.remember(name, address)
		}
	}
	return addresses, err
}
