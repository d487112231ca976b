package wire

import "time"

// An observing hook that has not returned ObserverGrace after its time limit has hung. The plugin then answers
// [OpObserve] with ObserverHung for that event, so that the host knows which events are left, and is restarted.
const (
	ObserverGrace = 5 * time.Second
	ObserverHung  = "the hook did not return when its time was up"
)
