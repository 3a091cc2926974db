//! `.specrev/runs/ID/journal.jsonl`: read, added to, and summed up as how the run stands.

mod budget;
mod event;
mod options;
mod past;
mod sink;
pub(crate) mod store;

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use specrev_project::store::state::{Lock, State};
use specrev_project::store::version;
use specrev_project::{Failure, Status, files, outbound};

pub use self::budget::Budget;
pub use self::event::{Closure, SUBJECT_SEPARATOR};
pub(crate) use self::event::{Event, Origin, RecordedRequest};
use self::event::{Header, VERSION};
pub use self::options::RunOptions;
pub use self::past::PastRun;
use self::sink::Sink;
use crate::model::{Reply, Request, Tokens, Usage, estimate_tokens};

pub(crate) const FILE: &str = "journal.jsonl";
/// The key of a run's [`Closure`].
const CLOSED: &str = "run-closed";

#[derive(Debug)]
pub(crate) struct Journal {
    pub header: Header,
    /// Where the project stands now.
    pub root: PathBuf,
    pub options: RunOptions,
    /// Where it stood when the options were set.
    pub options_root: PathBuf,
    pub usage: Usage,
    /// `None` while a process is at work, or if it was killed.
    pub status: Option<Status>,
    pub requests: Vec<RecordedRequest>,
    pub replies: HashMap<String, Reply>,
    pub skipped: HashMap<String, Failure>,
    /// Each answer's ID, origin and cost.
    charges: Vec<(String, Origin, Option<f64>)>,
    intents: HashMap<String, Value>,
    results: HashMap<String, Value>,
    /// The keys of both, in the order in which each first came.
    keys: Vec<String>,
    sink: Sink,
}

impl Journal {
    /// A journal that lives in memory until it is [kept](Self::keep).
    pub(crate) fn begin(
        command: &str,
        root: PathBuf,
        subject: String,
        inputs: &impl Serialize,
        options: RunOptions,
    ) -> Result<Self, Failure> {
        let now = Timestamp::now();
        let salt = RandomState::new().hash_one(now) as u16;
        let inputs = to_value(inputs)?;
        outbound::remember_json(&inputs);
        let header = Header {
            version: VERSION,
            id: format!("{}-{salt:04x}", now.strftime("%Y%m%d-%H%M%S")),
            command: command.to_owned(),
            subject,
            started: format!("{now:.6}"),
            root: root.clone(),
            inputs,
        };
        let first_line = line(&outbound::mask_json(to_value(&header)?));
        let mut journal = Self::empty(header, &root, first_line);
        journal.record_options(options)?;
        Ok(journal)
    }

    /// A journal as it stands, to look at.
    pub(crate) fn read(root: &Path, id: &str) -> Result<Self, Failure> {
        Ok(Self::read_whole_lines(root, id)?.0)
    }

    /// A journal to add to, once no other process is doing so.
    pub(crate) fn take_turn(root: &Path, id: &str) -> Result<Self, Failure> {
        let folder = store::folder(root, id);
        let turn = Lock::wait_for(&folder.join("turn"))?;
        let (mut journal, length) = Self::read_whole_lines(root, id)?;
        journal.sink = Sink::open(&folder.join(FILE), length, turn)?;
        Ok(journal)
    }

    pub(crate) fn read_header(root: &Path, id: &str) -> Result<Header, Failure> {
        let path = store::folder(root, id).join(FILE);
        let mut first = Vec::new();
        File::open(&path)
            .and_then(|file| BufReader::new(file).read_until(b'\n', &mut first))
            .map_err(|error| Failure::io("read", &path, &error))?;
        let header: Value = serde_json::from_slice(&first).map_err(|e| damaged(&path, 1, e))?;
        version::refuse_later(format_args!("run {id}"), header["version"].as_u64(), VERSION)?;
        let header = Header::deserialize(header).map_err(|error| damaged(&path, 1, error))?;
        // The folder names the run, so that a journal cannot point at another place.
        Ok(Header { id: id.to_owned(), ..header })
    }

    /// A last line without its ending was cut off by a crash, and never counted.
    fn read_whole_lines(root: &Path, id: &str) -> Result<(Self, u64), Failure> {
        let mut journal = Self::empty(Self::read_header(root, id)?, root, Vec::new());
        let path = journal.folder().join(FILE);
        let bytes = fs::read(&path).map_err(|error| Failure::io("read", &path, &error))?;
        let length = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let lines = bytes[..length].split_inclusive(|&byte| byte == b'\n');
        for (index, line) in lines.enumerate().skip(1) {
            let event = serde_json::from_slice(line).map_err(|e| damaged(&path, index + 1, e))?;
            journal.apply(event);
        }
        Ok((journal, length as u64))
    }

    fn empty(header: Header, root: &Path, written: Vec<u8>) -> Self {
        Self {
            options_root: header.root.clone(),
            header,
            root: root.to_owned(),
            options: RunOptions::default(),
            usage: Usage::default(),
            status: None,
            requests: Vec::new(),
            replies: HashMap::new(),
            skipped: HashMap::new(),
            charges: Vec::new(),
            intents: HashMap::new(),
            keys: Vec::new(),
            results: HashMap::new(),
            sink: Sink::Memory(written),
        }
    }

    pub(crate) fn folder(&self) -> PathBuf {
        store::folder(&self.root, &self.header.id)
    }

    pub(crate) fn is_kept(&self) -> bool {
        matches!(self.sink, Sink::Disk { .. })
    }

    pub(crate) fn keep(&mut self) -> Result<(), Failure> {
        let Sink::Memory(written) = &self.sink else { return Ok(()) };
        State::open(&self.root)?;
        let folder = self.folder();
        files::create_folder(&folder).map_err(|error| Failure::io("create", &folder, &error))?;
        let turn = Lock::wait_for(&folder.join("turn"))?;
        files::write(&folder.join(FILE), written)?;
        self.sink = Sink::open(&folder.join(FILE), written.len() as u64, turn)?;
        Ok(())
    }

    /// Secrets are masked here. What is sent to a model, or handed to a workflow, is read back from
    /// the masked record, so a replay sees just what the first pass saw.
    pub(crate) fn record(&mut self, event: Event) -> Result<(), Failure> {
        let masked = outbound::mask_json(to_value(&event)?);
        let (path, line) = (self.folder().join(FILE), line(&masked));
        let event = serde_json::from_value(masked)
            .map_err(|error| Failure::io("write", &path, &error.into()))?;
        self.sink.append(&line).map_err(|error| Failure::io("write", &path, &error))?;
        self.apply(event);
        Ok(())
    }

    pub(crate) fn record_options(&mut self, options: RunOptions) -> Result<(), Failure> {
        outbound::remember_json(&to_value(&options)?);
        self.record(Event::Options { options, root: self.root.clone() })
    }

    pub(crate) fn record_intent(&mut self, key: &str, of: &impl Serialize) -> Result<(), Failure> {
        self.record(Event::Intent { key: key.to_owned(), value: to_value(of)? })
    }

    pub(crate) fn record_result(&mut self, key: &str, of: &impl Serialize) -> Result<(), Failure> {
        self.record(Event::Result { key: key.to_owned(), value: to_value(of)? })
    }

    /// A request is recorded once, and then stands as it was first worded.
    pub(crate) fn record_request(&mut self, asked: RecordedRequest) -> Result<Request, Failure> {
        if let Some(recorded) = self.request(&asked.request.id) {
            // It may have been recorded by a specrev that knew fewer secrets.
            return Ok(Request { prompt: outbound::mask(&recorded.prompt), ..recorded.clone() });
        }
        self.record(Event::Request(asked))?;
        Ok(self.requests[self.requests.len() - 1].request.clone())
    }

    pub(crate) fn record_answer(
        &mut self,
        id: &str,
        reply: Reply,
        origin: Origin,
        seconds: f64,
    ) -> Result<(), Failure> {
        let model =
            self.request(id).and_then(|asked| self.options.models.for_role(&asked.role).ok());
        let cost = match (origin, model.and_then(|model| model.prices)) {
            (Origin::Model, Some(prices)) => Some(prices.of(self.tokens(id, &reply))),
            _ => None,
        };
        self.record(Event::Answer { id: id.to_owned(), reply, origin, cost, seconds })
    }

    pub(crate) fn request(&self, id: &str) -> Option<&Request> {
        self.requests.iter().map(|asked| &asked.request).find(|request| request.id == id)
    }

    pub(crate) fn intends(&self, key: &str) -> bool {
        self.intents.contains_key(key)
    }

    pub(crate) fn closure(&self) -> Option<Closure> {
        self.result(CLOSED).ok().flatten()
    }

    pub(crate) fn close(&mut self, closure: Closure) -> Result<(), Failure> {
        self.record_result(CLOSED, &closure)
    }

    pub(crate) fn result<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Failure> {
        let restored = self.results.get(key).cloned().map(outbound::restore_json);
        restored.map(T::deserialize).transpose().map_err(|error| {
            let message = format!("run {} holds an unreadable `{key}`: {error}", self.header.id);
            Failure::new(Status::Error, message, "start a new run")
        })
    }

    fn apply(&mut self, event: Event) {
        self.status = None;
        if let Event::Intent { key, .. } | Event::Result { key, .. } = &event
            && !self.intents.contains_key(key)
            && !self.results.contains_key(key)
        {
            self.keys.push(key.clone());
        }
        match event {
            Event::Options { options, root } => {
                let restored = outbound::restore_json(serde_json::json!(options));
                self.options = RunOptions::deserialize(restored).unwrap_or(options);
                self.options_root = root;
            }
            Event::Intent { key, value } => _ = self.intents.insert(key, value),
            Event::Result { key, value } => _ = self.results.insert(key, value),
            Event::Request(asked) => self.requests.push(asked),
            Event::Answer { id, reply, origin, cost, seconds } => {
                self.usage = self.counted(self.usage, &id, &reply, origin, cost);
                self.charges.push((id.clone(), origin, cost));
                self.usage.seconds = seconds;
                self.replies.insert(id, reply);
            }
            Event::Skipped { id, failure } => _ = self.skipped.insert(id, failure),
            Event::Stopped { status, seconds } => {
                self.status = Some(status);
                self.usage.seconds = seconds;
            }
        }
    }

    /// What the requests whose IDs start with `prefix` have cost.
    pub(crate) fn usage_under(&self, prefix: &str) -> Usage {
        let charges = self.charges.iter().filter(|(id, ..)| id.starts_with(prefix));
        charges.fold(Usage::default(), |usage, (id, origin, cost)| {
            self.counted(usage, id, &self.replies[id], *origin, *cost)
        })
    }

    fn counted(
        &self,
        mut usage: Usage,
        id: &str,
        reply: &Reply,
        origin: Origin,
        cost: Option<f64>,
    ) -> Usage {
        match origin {
            Origin::Model => {
                usage.tokens_estimated |= reply.tokens.is_none();
                usage.add_call(self.tokens(id, reply), cost);
            }
            Origin::EarlierRun => usage.reused += 1,
            Origin::User => {}
        }
        usage
    }

    fn tokens(&self, id: &str, reply: &Reply) -> Tokens {
        reply.tokens.unwrap_or_else(|| Tokens {
            input: self.request(id).map_or(0, Request::tokens),
            cached: 0,
            output: estimate_tokens(&reply.text),
        })
    }
}

fn line(value: &Value) -> Vec<u8> {
    format!("{value}\n").into_bytes()
}

fn to_value(value: &impl Serialize) -> Result<Value, Failure> {
    serde_json::to_value(value).map_err(|error| {
        let help = "move the project to a folder whose name is valid Unicode";
        Failure::new(Status::Error, format!("cannot record the run: {error}"), help)
    })
}

fn damaged(path: &Path, line: usize, error: impl Display) -> Failure {
    let message = format!("`{}` is damaged at line {line}: {error}", path.display());
    Failure::new(Status::Error, message, "start a new run; the spec and its commits are unharmed")
}
