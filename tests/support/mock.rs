//! A scripted model server on loopback.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

impl Request {
    /// The last message.
    pub fn prompt(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    }

    pub fn system(&self) -> &str {
        self.body["system"][0]["text"]
            .as_str()
            .or(self.body["messages"][0]["content"].as_str())
            .unwrap()
    }

    pub fn wants_rewrites(&self) -> bool {
        self.prompt().contains("\"rewrites\"")
    }

    /// A successful reply in the format of the route that was asked, for 100 tokens read and 10 written.
    pub fn answer(&self, text: impl ToString) -> Response {
        let text = text.to_string();
        Response::json(
            200,
            match self.path.rsplit('/').next() {
                Some("messages") => json!({
                "content": [{"type": "text", "text": text}], "stop_reason": "end_turn",
                "usage": {"input_tokens": 100, "output_tokens": 10}}),
                Some("chat") => json!({
                "message": {"content": text}, "done_reason": "stop", "prompt_eval_count": 100, "eval_count": 10}),
                _ => json!({
                "choices": [{"message": {"content": text}, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 100, "completion_tokens": 10}}),
            },
        )
    }
}

#[derive(Clone, Debug)]
pub enum Response {
    Whole {
        status: u16,
        headers: String,
        body: String,
    },
    /// The connection closes in the middle of the body.
    Dropped,
    /// The body stops coming, until the client hangs up.
    Stalled,
}

impl Response {
    pub fn json(status: u16, body: impl ToString) -> Self {
        Self::Whole { status, headers: String::new(), body: body.to_string() }
    }

    /// An error in OpenAI's format, which may be retried at once.
    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, json!({"error": {"message": message}})).with("retry-after-ms: 1")
    }

    pub fn with(mut self, header: &str) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            *headers += &format!("{header}\r\n");
        }
        self
    }

    fn send(self, mut stream: TcpStream) -> std::io::Result<()> {
        if let Self::Whole { status, headers, body } = self {
            return write!(
                stream,
                "HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{body}",
                body.len()
            );
        }
        write!(stream, "HTTP/1.1 200 X\r\ncontent-length: 100\r\n\r\n{{")?;
        if matches!(self, Self::Stalled) {
            stream.read_to_end(&mut Vec::new()).map(drop)
        } else {
            Ok(())
        }
    }
}

pub struct Mock {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

fn read_request(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let mut lines =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = lines.next()?.split(' ').nth(1)?.to_owned();
    let header = |line: String| {
        line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
    };
    let headers: BTreeMap<_, _> = lines.filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length")?.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    Some(Request { path, headers, body: serde_json::from_slice(&body).ok()? })
}

impl Mock {
    /// `respond` is given the number of earlier requests too.
    pub fn start(mut respond: impl FnMut(usize, &Request) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = Arc::clone(&mock.requests);
        std::thread::spawn(move || {
            let asked = listener
                .incoming()
                .flatten()
                .filter_map(|stream| Some((read_request(&stream)?, stream)));
            for (index, (request, stream)) in asked.enumerate() {
                requests.lock().unwrap().push(request.clone());
                let response = respond(index, &request);
                std::thread::spawn(move || response.send(stream));
            }
        });
        mock
    }

    /// Gives these responses in order, and after them answers with `text`.
    pub fn scripted(script: impl Into<Vec<Response>>, text: impl ToString) -> Self {
        let (script, text) = (script.into(), text.to_string());
        Self::start(move |index, request| {
            script.get(index).cloned().unwrap_or_else(|| request.answer(&text))
        })
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// covhound's options for asking it.
    pub fn options(&self, provider: &str) -> String {
        format!("--model {provider}:m --base-url {}", self.url)
    }
}

/// A reply with a test for each stdin.
pub fn tests(inputs: &[&str]) -> Value {
    json!({"tests": inputs.iter().map(|stdin| json!({"stdin": stdin})).collect::<Vec<_>>()})
}

/// A reply with these tests of functions.
pub fn code(tests: &[&str]) -> Value {
    json!({"tests": tests.iter().map(|code| json!({"code": code})).collect::<Vec<_>>()})
}
