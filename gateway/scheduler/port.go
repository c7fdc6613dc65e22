package scheduler

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
)

// FreePort finds a Port on loopback that is free now, with the three after it. It lies
// below the range that systems hand to outgoing connections.
func FreePort() (int, error) {
	var err error
	for range 100 {
		first := 10_000 + 4*rand.IntN(2500)
		err = nil
		for port := first; port < first+4 && err == nil; port++ {
			var listener net.Listener
			if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
				err = listener.Close()
			}
		}
		if err == nil {
			return first, nil
		}
	}
	return 0, errors.Join(errors.New("no free port was found"), err)
}
