package flat

import (
	"io"
	"net/http"
)

// UseHTTP1 sets a transport up for a store. Over HTTP/2 each open download buffers 4 MiB, and a merge has
// hundreds open.
func UseHTTP1(t *http.Transport) {
	const idle = 128
	t.Protocols = &http.Protocols{}
	t.Protocols.SetHTTP1(true)
	t.MaxIdleConns, t.MaxIdleConnsPerHost = idle, idle
	if t.TLSClientConfig != nil {
		t.TLSClientConfig.NextProtos = nil
	}
}

// Watched sends a request, and tells its call's watchdog of each byte that goes out and of a good answer.
// So a slow uplink is not taken for a silent server.
type Watched func(*http.Request) (*http.Response, error)

// RoundTrip is that of [http.RoundTripper].
func (send Watched) RoundTrip(request *http.Request) (*http.Response, error) {
	w, ok := request.Context().Value(watchdogKey{}).(*watchdog)
	if ok && request.Body != nil && request.Body != http.NoBody {
		request = request.Clone(request.Context())
		request.Body = sentBody{request.Body, w}
	}
	response, err := send(request)
	if ok && err == nil && response.StatusCode < http.StatusBadRequest {
		w.noteProgress()
	}
	return response, err
}

// Do is RoundTrip, for Amazon's client.
func (send Watched) Do(request *http.Request) (*http.Response, error) { return send.RoundTrip(request) }

type sentBody struct {
	io.ReadCloser
	watchdog *watchdog
}

func (b sentBody) Read(p []byte) (int, error) {
	b.watchdog.noteProgress()
	return b.ReadCloser.Read(p)
}
