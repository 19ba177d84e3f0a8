package redisurl

import (
	"errors"
	"net/url"
	"runtime"
	"strconv"
	"time"
)

// options are what a URL's query can set.
type options struct {
	db, connections                        int
	retries                                *int          // nil leaves it to the time that has passed
	dialTimeout, readTimeout, writeTimeout time.Duration // 0 is none
	clientName                             string
	skipVerify                             bool
}

const optionNames = "db, client_name, max_retries, pool_size, skip_verify, dial_timeout, read_timeout and write_timeout"

func defaultOptions() options {
	return options{connections: 10 * runtime.GOMAXPROCS(0), dialTimeout: 5 * time.Second, readTimeout: 30 * time.Second, writeTimeout: 30 * time.Second}
}

func (o *options) read(query string) error {
	values, err := url.ParseQuery(query)
	for name := range values {
		err = errors.Join(err, o.set(name, values.Get(name)))
	}
	return err
}

func (o *options) set(name, value string) (err error) {
	switch name {
	case "db":
		o.db, err = strconv.Atoi(value)
	case "client_name":
		o.clientName = value
	case "max_retries":
		o.retries = new(int)
		*o.retries, err = strconv.Atoi(value)
	case "pool_size":
		o.connections, err = strconv.Atoi(value)
		o.connections = max(o.connections, 1)
	case "skip_verify":
		o.skipVerify, err = strconv.ParseBool(value)
	case "dial_timeout":
		o.dialTimeout, err = parseTimeout(value)
	case "read_timeout":
		o.readTimeout, err = parseTimeout(value)
	case "write_timeout":
		o.writeTimeout, err = parseTimeout(value)
	default:
		err = errors.New("unknown option")
	}
	return err
}

// parseTimeout reads a duration, or a number of seconds.
func parseTimeout(text string) (time.Duration, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	return max(d, 0), err
}
