//! A small HTTP server on loopback.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::{JoinHandle, JoinSet},
};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: String,
    pub received: Instant,
    /// When its reply was ready to send.
    pub answered: Instant,
}

pub enum Reply {
    /// A status, one header and a body.
    Full(u16, (&'static str, String), Vec<u8>),
    Never,
}

impl Reply {
    pub fn text(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::Full(
            status,
            ("content-type", "text/plain".to_owned()),
            body.into(),
        )
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self::Full(status, ("location", location.to_owned()), Vec::new())
    }
}

/// It serves until it is dropped.
pub struct Server {
    pub port: u16,
    /// With no slash at the end.
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    task: JoinHandle<()>,
}

impl Server {
    pub async fn start(answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let log = Arc::clone(&requests);
        let answer = Arc::new(move |mut request: Request| {
            let reply = answer(&request);
            request.answered = Instant::now();
            log.lock().push(request);
            reply
        });
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                let answer = Arc::clone(&answer);
                connections.spawn(async move { serve(stream, &*answer).await });
            }
        });
        let url = format!("http://127.0.0.1:{port}");
        Self {
            port,
            url,
            requests,
            task,
        }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn serve(stream: TcpStream, answer: impl Fn(Request) -> Reply) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let mut stream = BufReader::new(stream);
    loop {
        let Reply::Full(status, (name, value), body) = answer(read_request(&mut stream).await?)
        else {
            return std::future::pending().await;
        };
        let length = body.len();
        let head = format!(
            "HTTP/1.1 {status} Status\r\n{name}: {value}\r\ncontent-length: {length}\r\n\r\n"
        );
        stream
            .write_all(&[head.as_bytes(), &body].concat())
            .await
            .ok()?;
    }
}

async fn read_request(stream: &mut BufReader<TcpStream>) -> Option<Request> {
    // A TLS handshake is no request, and may hold no line end to wait for.
    stream
        .fill_buf()
        .await
        .ok()?
        .first()
        .filter(|byte| byte.is_ascii_uppercase())?;
    let mut lines = (&mut *stream).lines();
    let opening = lines.next_line().await.ok()??;
    let mut words = opening.split(' ').map(str::to_owned);
    let (method, path) = (words.next()?, words.next()?);
    let mut headers = BTreeMap::new();
    while let Some((name, value)) = lines.next_line().await.ok()??.split_once(':') {
        headers.insert(name.to_lowercase(), value.trim().to_owned());
    }
    let length = headers
        .get("content-length")
        .map_or(Ok(0), |length| length.parse());
    let mut body = vec![0; length.ok()?];
    stream.read_exact(&mut body).await.ok()?;
    let body = String::from_utf8(body).ok()?;
    Some(Request {
        method,
        path,
        headers,
        body,
        received: Instant::now(),
        answered: Instant::now(),
    })
}
