package schema

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
)

var (
	// urlParts are the scheme and user, the hosts, and the query.
	urlParts = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^((?:[A-Za-z][\w+.-]*://)?(?:[^/?#]*@)?)([^/?#]*)[^?#]*\??([^#]*)`)
	})
	// dsnPair is the first keyword and value of a DSN such as "host=db password='a b'".
	dsnPair = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|[^\s\\])*))`)
	})
)

// parseSettingHosts reads a config value that names one host or several: what [parseSettingHost] takes,
// also with commas between hosts, or PostgreSQL's keyword DSN.
func parseSettingHosts(value string, grantPort int) (hosts []Host, ok bool) {
	value = strings.TrimSpace(value)
	var addresses []string
	if dsnPair().MatchString(value) {
		addresses = postgresAddresses(parseKeywordDSN(value))
	} else {
		parts := urlParts().FindStringSubmatch(value)
		for host := range strings.SplitSeq(parts[2], ",") {
			addresses = append(addresses, parts[1]+host)
		}
		if query, _ := url.ParseQuery(parts[3]); parts[2] == "" && strings.HasPrefix(value, "postgres") {
			addresses = postgresAddresses(query)
		}
	}
	for _, address := range addresses {
		host, ok := parseSettingHost(address, grantPort)
		if !ok {
			return nil, false
		}
		hosts = append(hosts, host)
	}
	return hosts, len(hosts) > 0
}

// parseKeywordDSN returns nil unless all of dsn is keywords and values. The last of each keyword counts.
func parseKeywordDSN(dsn string) url.Values {
	values := url.Values{}
	for dsn != "" {
		pair := dsnPair().FindStringSubmatch(dsn)
		if pair == nil {
			return nil
		}
		values.Set(pair[1], pair[2]+pair[3])
		dsn = dsn[len(pair[0]):]
	}
	return values
}

// postgresAddresses pairs a list of hosts with a list of ports, or with one port for all.
func postgresAddresses(keywords url.Values) (addresses []string) {
	ports := strings.Split(keywords.Get("port"), ",")
	for _, list := range []string{keywords.Get("host"), keywords.Get("hostaddr")} {
		for i, host := range strings.Split(list, ",") {
			if host == "" || host[0] == '/' { // a Unix socket is no host
				continue
			}
			if strings.Contains(host, ":") {
				host = "[" + host + "]"
			}
			addresses = append(addresses, "postgres://"+host+":"+ports[min(i, len(ports)-1)])
		}
	}
	return addresses
}
