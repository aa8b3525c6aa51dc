//! A socket that reports a lost process. Timely would panic on every thread instead.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::Sender;
use std::thread;

use timely::communication::allocator::zero_copy::stream::Stream;

use super::Event;

pub struct Link {
    pub socket: TcpStream,
    pub process: usize,
    pub events: Sender<Event>,
}

impl Link {
    /// Gives the count of a transfer that worked. After one that failed, the calling thread rests for good.
    fn survive(&self, mut transfer: impl FnMut(&TcpStream) -> io::Result<usize>) -> usize {
        let cause = loop {
            match transfer(&self.socket).map_err(|error| (error.kind(), error)) {
                Ok(0) | Err((io::ErrorKind::ConnectionReset | io::ErrorKind::BrokenPipe, _)) => {
                    break "its connection closed".to_owned();
                }
                Ok(count) => return count,
                Err((io::ErrorKind::Interrupted, _)) => {}
                Err((io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut, _)) => break "it fell silent".to_owned(),
                Err((_, error)) => break error.to_string(),
            }
        };
        // If nobody listens, the process is ending anyway.
        let _ = self.events.send(Event::Lost { process: self.process, cause });
        loop {
            thread::park();
        }
    }
}

impl Read for Link {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(self.survive(|mut socket| socket.read(buffer)))
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(if bytes.is_empty() { 0 } else { self.survive(|mut socket| socket.write(bytes)) })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(Self { socket: self.socket.try_clone()?, process: self.process, events: self.events.clone() })
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.socket.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.socket.shutdown(how)
    }
}
