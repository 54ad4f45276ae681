//! The forwarder against tcpdump, on captures that are generated from a seed.

mod agreement;
mod changes;
mod command;
mod scene;
mod traffic;
