//! A report in the XML that CI servers read.

use std::io;

use modhost_protocol::Plain;
use quick_xml::{
    Writer,
    events::{BytesDecl, BytesText, Event},
};

use super::report::{Outcome, Report, failed};

type Xml = Writer<Vec<u8>>;

impl Report {
    /// The report as JUnit XML, with a suite for each file.
    pub fn junit(&self) -> io::Result<Vec<u8>> {
        let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuites")
            .write_inner_content(|xml| {
                self.files().try_for_each(|outcomes| suite(xml, outcomes))
            })?;
        Ok(xml.into_inner())
    }
}

fn suite(xml: &mut Xml, outcomes: &[Outcome]) -> io::Result<()> {
    xml.create_element("testsuite")
        .with_attribute(("name", &*outcomes[0].file()))
        .with_attribute(("tests", &*outcomes.len().to_string()))
        .with_attribute(("failures", &*failed(outcomes).to_string()))
        .write_inner_content(|xml| outcomes.iter().try_for_each(|outcome| case(xml, outcome)))?;
    Ok(())
}

fn case(xml: &mut Xml, outcome: &Outcome) -> io::Result<()> {
    let element = xml
        .create_element("testcase")
        .with_attribute(("name", &*Plain::line(&outcome.name)))
        .with_attribute(("classname", &*outcome.file()))
        .with_attribute(("line", &*outcome.line.to_string()))
        .with_attribute(("time", &*format!("{:.3}", outcome.took.as_secs_f64())));
    if outcome.failures.is_empty() {
        element.write_empty()?;
        return Ok(());
    }
    let explanation = outcome.explanation();
    element.write_inner_content(|xml| {
        xml.create_element("failure")
            .with_attribute(("message", explanation.lines().next().unwrap_or_default()))
            .write_text_content(BytesText::new(&explanation))?;
        Ok(())
    })?;
    Ok(())
}
