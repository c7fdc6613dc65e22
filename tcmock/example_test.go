package tcmock_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/cookiejar"
	"strings"

	"github.com/tcdispatch/tcdispatch/tcmock"
)

// listen starts a server. In a test, tcmock.Start(t, options) does this, and closes it too.
func listen(options tcmock.Options) *tcmock.Server {
	server, err := tcmock.New(options)
	if err == nil {
		err = server.Listen("127.0.0.1:0")
	}
	if err != nil {
		log.Fatal(err)
	}
	return server
}

// claim stands for the program under test: it logs in, and moves a request to PREPARING.
func claim(url, uid string) error {
	jar, _ := cookiejar.New(nil)
	for _, call := range [][2]string{
		{"Core-2011-06-Session/login", `{"credentials":{"user":"dcproxy","password":"dcproxy"}}`},
		{
			"Internal-Core-2008-06-DispatcherManagement/updateDispatcherRequests",
			`{"inputs":[{"requestToUpdate":"` + uid + `","currentState":"INITIAL","nextState":"PREPARING"}]}`,
		},
	} {
		response, err := (&http.Client{Jar: jar}).Post(url+"/JsonRestServices/"+call[0], "application/json", strings.NewReader(`{"body":`+call[1]+`}`))
		if err != nil {
			return err
		}
		response.Body.Close()
	}
	return nil
}

// A test arranges data through the Go API, lets the program under test speak SOA, and looks at what happened.
func Example() {
	server := listen(tcmock.Options{})
	defer server.Close()
	_, source := server.AddSource("Text", "notes.txt", "hello")
	request := server.CreateRequest(tcmock.Request{Provider: "ACME", Service: "upper", Primary: []string{source.UID}})

	go claim(server.URL, request.UID) //nolint:errcheck // its effect is checked

	request, err := server.Await(context.Background(), request.UID, "PREPARING")
	fmt.Println(request.History, err)
	// Output: [INITIAL PREPARING] <nil>
}

func ExampleSeed() {
	server := listen(tcmock.Options{Seed: &tcmock.Seed{
		DatasetTypes: []tcmock.DatasetType{{Name: "SWPrt", References: []tcmock.Reference{{Name: "PrtFile"}}}},
		Items: []tcmock.SeedItem{{ID: "000300", Revisions: []tcmock.SeedRevision{{ID: "B", Datasets: []tcmock.Dataset{
			{Name: "Bracket", Type: "SWPrt", Files: []tcmock.File{{Name: "bracket.sldprt", Content: "first"}}},
		}}}}},
	}})
	defer server.Close()
	server.PutFile(server.Find("000300/B/Bracket").UID, tcmock.File{Name: "bracket.sldprt", Content: "second"})

	for _, d := range server.Related(server.Find("000300/B").UID, "IMAN_specification") {
		fmt.Println(d.Name, d.Version, d.Files[0].Reference, d.Files[0].Content)
	}
	// Output: Bracket 2 PrtFile second
}

// The caller sees an error, but its write has taken effect.
func ExampleServer_SetFaults() {
	server := listen(tcmock.Options{})
	defer server.Close()
	uid := server.CreateRequest(tcmock.Request{Provider: "ACME", Service: "upper"}).UID
	server.SetFaults(tcmock.Faults{DropReplies: 1, Operations: []string{"updateDispatcherRequests"}})

	err := claim(server.URL, uid)
	fmt.Println(err != nil, server.Request(uid).State)
	// Output: true PREPARING
}

// A hold decides a race: here a user cancels the request while its claim is on the way.
func ExampleServer_Hold() {
	server := listen(tcmock.Options{})
	defer server.Close()
	uid := server.CreateRequest(tcmock.Request{Provider: "ACME", Service: "upper"}).UID
	held := server.Hold(tcmock.Hold{Operation: "updateDispatcherRequests"})
	done := make(chan error)
	go func() { done <- claim(server.URL, uid) }()

	<-held.Reached()
	server.UpdateRequest(uid, "INITIAL", "CANCELLED", nil)
	held.Release()
	err := <-done
	fmt.Println(server.Request(uid).History, err)
	// Output: [INITIAL CANCELLED] <nil>
}
