package tcmock_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/cookiejar"
	"strings"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

// A test arranges data through the Go API, lets the program under test speak SOA, and looks at what happened.
// In a test, tcmock.Start(t, options) replaces New, Listen and Close.
func Example() {
	server, err := tcmock.New(tcmock.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	if err := server.Listen("127.0.0.1:0"); err != nil {
		log.Panic(err)
	}
	_, source := server.AddSource("Text", "notes.txt", "hello")
	request := server.CreateRequest(tcmock.Request{Provider: "ACME", Service: "upper", Primary: []string{source.UID}})
	server.SetFaults(tcmock.Faults{DropReplies: 1, Operations: []string{"updateDispatcherRequests"}})

	jar, _ := cookiejar.New(nil)
	call := func(operation, body string) {
		response, err := (&http.Client{Jar: jar}).Post(server.URL+"/JsonRestServices/"+operation, "application/json", strings.NewReader(`{"body":`+body+`}`))
		if err != nil {
			fmt.Println("no reply")
			return
		}
		response.Body.Close()
		fmt.Println(response.Status)
	}
	call("Core-2011-06-Session/login", `{"credentials":{"user":"dcproxy","password":"dcproxy"}}`)
	call("Internal-Core-2008-06-DispatcherManagement/updateDispatcherRequests",
		`{"inputs":[{"requestToUpdate":"`+request.UID+`","currentState":"INITIAL","nextState":"PREPARING"}]}`)
	fmt.Println(server.Request(request.UID).History)
	// Output:
	// 200 OK
	// no reply
	// [INITIAL PREPARING]
}
