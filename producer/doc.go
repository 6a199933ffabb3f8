// Package producer sends events.
//
// [Fire] appends an event to the outbox in the transaction of the action that caused it, so the two
// are stored together or not at all. The [Outbox] then serves as the transport itself, or relays its
// events to Kafka or Redis. A [Producer] sends straight to the broker, for code that has no
// transaction and wants to choose its acks, batching and partitions.
package producer
