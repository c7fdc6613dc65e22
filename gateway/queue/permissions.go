package queue

import (
	"fmt"

	"github.com/tcdispatch/tcdispatch/gateway/request"
)

// ClientDenied lists the subjects that a client's credential may not publish to.
func ClientDenied() []string { return []string{newsPrefix + string(Members) + ".*"} }

// ModuleAllowed lists the subjects that a module's credential needs, beside its own
// inbox: enough to take tasks of services (all, if there are none) and report on them.
func ModuleAllowed(name string, services []request.Service) (publish, subscribe []string) {
	publish = []string{newsPrefix + statusSubject(Module, name, "*"), directGet(controlsSubject)}
	subscribe = []string{newsPrefix + whoSubject, newsPrefix + seenPrefix + controlsSubject}
	allowConsumer := func(stream, consumer string) {
		for _, api := range []string{"$JS.API.CONSUMER.MSG.NEXT.%s.%s", "$JS.API.CONSUMER.INFO.%s.%s", "$JS.ACK.%s.%s.>"} {
			publish = append(publish, fmt.Sprintf(api, stream, consumer))
		}
	}
	allowService := func(token string) {
		reports := Key{service: token, claim: "*"}.report()
		publish = append(publish, storePrefix+reports, directGet(reports))
		subscribe = append(subscribe, newsPrefix+wakePrefix+token)
	}
	allowConsumer(seatStream, "*")
	if len(services) == 0 {
		allowConsumer(taskStream, "*")
		allowService("*")
	}
	for _, service := range services {
		allowService(serviceToken(service))
		for priority := range MaxPriority + 1 {
			allowConsumer(taskStream, Lane{service, priority, false}.consumer())
			allowConsumer(taskStream, Lane{service, priority, true}.consumer())
		}
	}
	return publish, subscribe
}
