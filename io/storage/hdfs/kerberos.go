package hdfs

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

func (c Settings) usesKerberos() bool {
	return strings.EqualFold(c.Hadoop["hadoop.security.authentication"], "kerberos")
}

// kerberosClient signs in from this process's environment, by the variables of MIT
// Kerberos. So credentials never travel with a job.
func kerberosClient() (*client.Client, error) {
	signedIn, err := signIn()
	if err != nil {
		// The cause is not wrapped: a missing ticket cache is not a missing input.
		return nil, fmt.Errorf("the cluster requires Kerberos: %s\nRun kinit with KRB5CCNAME=FILE:path, or set KRB5_CLIENT_KTNAME to a keytab", err.Error())
	}
	return signedIn, nil
}

func signIn() (*client.Client, error) {
	realms, err := loadRealms(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, err
	}
	if file := strings.TrimPrefix(os.Getenv("KRB5_CLIENT_KTNAME"), "FILE:"); file != "" {
		keys, err := keytab.Load(file)
		if err != nil || len(keys.Entries) == 0 {
			// The library's error can quote the keytab's bytes.
			return nil, fmt.Errorf("%s is not a readable keytab", file)
		}
		first := keys.Entries[0].Principal
		signedIn := client.NewWithKeytab(strings.Join(first.Components, "/"), first.Realm, keys, realms, client.DisablePAFXFAST(true))
		return signedIn, signedIn.Login()
	}
	file := cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()))
	tickets, err := credentials.LoadCCache(strings.TrimPrefix(file, "FILE:"))
	if err != nil {
		return nil, err
	}
	return client.NewFromCCache(tickets, realms)
}

// withFullNames returns addresses with the host names that Hadoop puts for _HOST in a principal. The client
// library would put a short name as it is.
func withFullNames(addresses []string, canonicalName func(host string) (string, error)) (full []string) {
	for _, address := range addresses {
		host, port, _ := net.SplitHostPort(address) // each has its port
		if !strings.ContainsAny(host, ".:") {
			name, _ := canonicalName(host) // the connection tells of a name that is not known
			host = cmp.Or(strings.TrimSuffix(name, "."), host)
		}
		full = append(full, net.JoinHostPort(strings.ToLower(host), port))
	}
	return full
}
