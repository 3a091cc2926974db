//! A loopback HTTP server that plays prepared responses, and can misbehave below the level of HTTP.

use std::collections::{HashMap, VecDeque};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::events;

/// Requests that ask about the server, and are not calls to the model.
const PROBES: [&str; 3] = ["/models", "/api/show", "/api/version"];

#[derive(Clone)]
pub(super) enum Response {
    Http {
        status: u16,
        headers: String,
        body: String,
    },
    /// A reply, which is streamed if the request asks for that.
    Reply(Value),
    /// The start of a reply's stream, up to the first half of its text.
    BrokenOff(Value, Then),
    Events(Vec<Value>, Then),
    /// Reads the request, and says nothing until the client leaves.
    Hang,
    /// Closes the connection halfway through the body.
    Drop,
    /// A body that never ends.
    Flood,
}

/// What follows a stream's last event.
#[derive(Clone, Copy)]
pub(super) enum Then {
    Close,
    Hang,
    Repeat,
}

impl Response {
    pub(super) fn json(status: u16, body: Value) -> Self {
        if status == 200 { Self::Reply(body) } else { Self::whole(status, &body) }
    }

    fn whole(status: u16, body: &Value) -> Self {
        Self::Http { status, headers: String::new(), body: body.to_string() }
    }

    pub(super) fn unstreamed(self) -> Self {
        if let Self::Reply(body) = &self { Self::whole(200, body) } else { self }
    }

    pub(super) fn broken_off(self, then: Then) -> Self {
        if let Self::Reply(body) = self { Self::BrokenOff(body, then) } else { self }
    }

    pub(super) fn header(mut self, name: &str, value: &str) -> Self {
        if let Self::Http { headers, .. } = &mut self {
            *headers += &format!("{name}: {value}\r\n");
        }
        self
    }
}

#[derive(Debug, Clone)]
pub(super) struct Call {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
    pub at: Instant,
}

#[derive(Default)]
struct State {
    responses: VecDeque<Response>,
    facts: HashMap<&'static str, Value>,
    calls: Vec<Call>,
}

pub(super) struct Server {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub(super) fn start(responses: impl IntoIterator<Item = Response>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = State { responses: responses.into_iter().collect(), ..State::default() };
        let state = Arc::new(Mutex::new(state));
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&shared);
                thread::spawn(move || serve(stream, &state));
            }
        });
        Self { url, state }
    }

    /// Sets the answer to one of [`PROBES`]. The others get a 404.
    pub(super) fn tell(&self, probe: &'static str, body: Value) {
        self.state.lock().unwrap().facts.insert(probe, body);
    }

    pub(super) fn calls(&self) -> Vec<Call> {
        self.state.lock().unwrap().calls.clone()
    }

    pub(super) fn wait_for_calls(&self, count: usize) {
        let started = Instant::now();
        while self.calls().len() < count {
            assert!(started.elapsed() < Duration::from_secs(60), "only {}", self.calls().len());
            thread::sleep(Duration::from_millis(10));
        }
    }
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let call = read(&stream)?;
    let path = call.path.clone();
    let is_streamed = call.body["stream"] == true || path.contains(":stream");
    let response = {
        let mut state = state.lock().unwrap();
        match PROBES.iter().find(|probe| call.path.ends_with(*probe)) {
            Some(probe) => match state.facts.get(probe) {
                Some(body) => Response::whole(200, body),
                None => Response::json(404, json!({})),
            },
            None => {
                state.calls.push(call);
                let next = state.responses[0].clone();
                if state.responses.len() > 1 {
                    state.responses.pop_front();
                }
                next
            }
        }
    };
    send(&mut stream, &path, if is_streamed { response } else { response.unstreamed() })
}

fn send(stream: &mut TcpStream, path: &str, response: Response) -> io::Result<()> {
    let head = |status| format!("HTTP/1.1 {status} X\r\ncontent-type: application/json\r\n");
    match response {
        Response::Http { status, headers, body } => {
            let framing = format!("connection: close\r\ncontent-length: {}", body.len());
            stream.write_all(format!("{}{headers}{framing}\r\n\r\n{body}", head(status)).as_bytes())
        }
        Response::Reply(body) => send_events(stream, path, &events::of(path, &body), Then::Close),
        Response::BrokenOff(body, then) => {
            let mut events = events::of(path, &body);
            let holds_text =
                |event: &Value| ["verdict", "xx"].iter().any(|it| event.to_string().contains(it));
            events.truncate(events.iter().position(holds_text).unwrap() + 1);
            send_events(stream, path, &events, then)
        }
        Response::Events(events, then) => send_events(stream, path, &events, then),
        Response::Hang => stream.read(&mut [0]).map(drop),
        Response::Drop => write!(stream, "{}content-length: 999\r\n\r\n{{\"id\":", head(200)),
        Response::Flood => {
            write!(stream, "{}\r\n", head(200))?;
            io::copy(&mut io::repeat(b' '), stream).map(drop)
        }
    }
}

fn send_events(stream: &mut TcpStream, path: &str, events: &[Value], then: Then) -> io::Result<()> {
    let kind =
        if path.ends_with("/api/chat") { "application/x-ndjson" } else { "text/event-stream" };
    let frames: Vec<String> = events.iter().map(|event| events::framed(path, event)).collect();
    let head = format!("HTTP/1.1 200 X\r\ncontent-type: {kind}\r\nconnection: close\r\n\r\n");
    stream.write_all((head + &frames.concat()).as_bytes())?;
    match then {
        Then::Close => Ok(()),
        Then::Hang => stream.read(&mut [0]).map(drop),
        Then::Repeat => loop {
            stream.write_all(frames.last().unwrap().as_bytes())?;
        },
    }
}

fn read(stream: &TcpStream) -> io::Result<Call> {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map_while(Result::ok);
    let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
    let headers: HashMap<_, _> = lines
        .map_while(|line| {
            line.split_once(": ").map(|(name, of)| (name.to_lowercase(), of.to_owned()))
        })
        .collect();
    let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    let mut body = vec![0; length];
    reader.read_exact(&mut body)?;
    Ok(Call {
        path: first.split(' ').nth(1).unwrap().to_owned(),
        headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
        at: Instant::now(),
    })
}
