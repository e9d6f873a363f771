package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/colinmarc/hdfs/v2"

	"github.com/beamtally/beamtally/io/storage/driver"
)

const (
	defaultNameNodePort = "8020"
	// defaultTimeout is how long a server may stay silent, unless the
	// configuration says otherwise.
	defaultTimeout = 20 * time.Second
	// failoverTimeouts is how many such periods a NameNode call is retried for.
	failoverTimeouts = 3
)

// clusters holds one cluster for each authority and configuration, because each
// client keeps a connection and renews its leases every second.
var clusters sync.Map

// A Cluster is one HDFS name space.
type Cluster struct {
	umask     fs.FileMode
	config    Settings
	nameNodes []string

	mu       sync.Mutex
	client   *hdfs.Client
	defaults hdfs.ServerDefaults
}

// Open returns the cluster at authority. It connects on first use.
func Open(config Settings, authority string) (*Cluster, error) {
	umask, err := config.umask()
	if err != nil {
		return nil, err
	}
	key := fmt.Sprint(authority, config)
	shared, _ := clusters.LoadOrStore(key, &Cluster{config: config, umask: umask, nameNodes: config.nameNodes(authority)})
	return shared.(*Cluster), nil
}

func (c *Cluster) rpcTimeout() time.Duration { return c.config.timeout("ipc.client.rpc-timeout.ms") }

func (c *Cluster) connected() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.client != nil
}

func (c *Cluster) connect() (*hdfs.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.client != nil {
		return c.client, nil
	}
	options := hdfs.ClientOptionsFromConf(c.config.Hadoop)
	options.Addresses, options.User = c.nameNodes, c.config.User
	options.NamenodeDialFunc = (&net.Dialer{Timeout: c.rpcTimeout()}).DialContext
	options.NamenodeReadTimeout, options.NamenodeWriteTimeout = c.rpcTimeout(), c.rpcTimeout()
	options.DatanodeDialFunc = c.dialDataNode
	if c.config.usesKerberos() {
		var err error
		if options.KerberosClient, err = kerberosClient(); err != nil {
			return nil, backoff.Permanent(err)
		}
		if strings.Contains(options.KerberosServicePrincipleName, "_HOST") {
			options.Addresses = withFullNames(c.nameNodes, net.LookupCNAME)
		}
	}
	client, err := hdfs.NewClient(options)
	if err != nil {
		return nil, err
	}
	// The client's first use of the defaults is a data race once it is shared.
	if c.defaults, err = client.ServerDefaults(); err != nil {
		_ = client.Close()
		return nil, err
	}
	c.client = client
	return client, nil
}

// dialDataNode makes a connection that fails when it falls silent, which sends the
// client to another replica. The client's own deadlines do not.
func (c *Cluster) dialDataNode(ctx context.Context, network, address string) (net.Conn, error) {
	idle := c.config.timeout("dfs.client.socket-timeout")
	conn, err := (&net.Dialer{Timeout: idle}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return idleConn{conn, idle}, nil
}

type idleConn struct {
	net.Conn
	idle time.Duration
}

func (c idleConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.idle)) // on a closed connection, Read fails too
	return c.Conn.Read(p)
}

func (c idleConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.idle))
	return c.Conn.Write(p)
}

// call runs a NameNode request, and repeats it through a failover or restart.
// repeated tells the request that an earlier try may have taken effect.
func (c *Cluster) call(ctx context.Context, op string, path driver.Path, request func(client *hdfs.Client, repeated bool) error) error {
	repeated := false
	err := retry(ctx, failoverTimeouts*c.rpcTimeout(), func() error {
		client, err := c.connect()
		if err == nil {
			err = request(client, repeated)
			repeated = true
		}
		// A lone NameNode that has never answered is most likely a typing mistake.
		if err != nil && (isAnswer(err) || !c.connected() && !c.mayFailOver(err)) {
			return backoff.Permanent(err)
		}
		return err
	})
	if err == nil || ctx.Err() != nil {
		return driver.PathError(op, path, err)
	}
	return driver.PathError(op, path, c.explain(err))
}

func (c *Cluster) mayFailOver(err error) bool { return len(c.nameNodes) > 1 && !wantsKerberos(err) }

func retry(ctx context.Context, patience time.Duration, try func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 5*time.Millisecond, time.Second
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if ctx.Err() != nil {
			return struct{}{}, ctx.Err()
		}
		return struct{}{}, try()
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience))
	return err
}

// isAnswer reports whether err is the NameNode's considered reply. That of a standby is not: it may be about to take over.
func isAnswer(err error) bool {
	if remote, ok := errors.AsType[remoteError](err); ok {
		return !strings.HasSuffix(remote.Exception(), ".RetriableException") && !strings.HasSuffix(remote.Exception(), ".StandbyException")
	}
	for _, answer := range []error{fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid, syscall.ENOTEMPTY, syscall.ENOTDIR} {
		if errors.Is(err, answer) {
			return true
		}
	}
	return false
}

type remoteError interface {
	error
	hdfs.Error
}

// wantsKerberos recognises what a secure NameNode's refusal looks like.
func wantsKerberos(err error) bool {
	return strings.Contains(err.Error(), "unexpected sequence number")
}

func (c *Cluster) explain(err error) error {
	if remote, ok := errors.AsType[remoteError](err); ok {
		reason, _, _ := strings.Cut(remote.Message(), "\n") // a Java stack trace follows
		if strings.HasSuffix(remote.Exception(), ".ParentNotDirectoryException") {
			return fs.ErrNotExist
		}
		return errors.New(cmp.Or(reason, remote.Exception()))
	}
	switch {
	case errors.Is(err, fs.ErrPermission) && !c.config.usesKerberos():
		return fmt.Errorf("%w for the HDFS user %s, which HADOOP_USER_NAME sets", fs.ErrPermission, c.config.User)
	case errors.Is(err, fs.ErrInvalid):
		return errors.New("HDFS does not allow this name")
	case isAnswer(err):
		return err
	case wantsKerberos(err):
		return fmt.Errorf("NameNode %s seems to require Kerberos; point HADOOP_CONF_DIR to the cluster's configuration and run kinit", c.nameNodes[0])
	}
	return fmt.Errorf("cannot use NameNode %s: %s", strings.Join(c.nameNodes, " or "), err.Error())
}
