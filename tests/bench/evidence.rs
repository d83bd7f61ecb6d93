//! The corpus's PDFs beside `pdftotext` and `sha256sum`, and how cost grows with a file's size.

use std::process::{Command, Stdio};
use std::time::Duration;

use image::ImageFormat::{Jpeg, Png};
use serde_json::{Value, json};

use crate::support::documents::{SOME_TEXT, docx, file, noise, pdf, request, xlsx};
use crate::support::server::payload;
use crate::support::{Lab, corpus};
use crate::{Plot, medians, milliseconds, peak_mib, timed};

const MAX_GROWTH: f64 = 12.0;

/// Makes a file of some multiple of a base size.
type Maker<'a> = &'a dyn Fn(u32) -> Vec<u8>;

/// On a fresh server, since a second call would be answered from memory.
fn one_call(lab: &Lab, items: &Value) -> Duration {
    let mut server = lab.serve(&["--root", &format!("lab={}", lab.root())]);
    let mut arguments = request(items.clone());
    arguments["onError"] = "continue".into();
    timed(|| {
        assert!(
            payload(&server.call("review_evidence", arguments))["normalizedEvidence"][0]
                .is_object()
        )
    })
}

pub fn run(plot: &mut Plot) -> bool {
    let lab = Lab::new();
    let pdfs: Vec<_> = std::fs::read_dir(corpus("evidence/pdf"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    let staged = |(number, path)| {
        lab.put(&format!("{number}.pdf"), std::fs::read(path).unwrap());
        file(&format!("{number}.pdf"), "pdf")
    };
    let items = pdfs.iter().enumerate().map(staged).collect();
    let quietly = |command: &mut Command| {
        command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap()
    };
    let with_poppler = || {
        for path in &pdfs {
            quietly(Command::new("pdftotext").arg(path).arg("-"));
            quietly(Command::new("sha256sum").arg(path));
        }
    };
    let times =
        medians(&mut [Box::new(|| one_call(&lab, &items)), Box::new(|| timed(with_poppler))]);
    let ratio = times[1].div_duration_f64(times[0]);
    plot.heading("Evidence, against pdftotext and sha256sum");
    plot.bar("20 PDFs in one call", ratio, Some(1.0));
    println!(
        "\n{} PDFs in one call: {}. pdftotext and sha256sum: {}, {ratio:.1} times as long.\n",
        pdfs.len(),
        milliseconds(times[0]),
        milliseconds(times[1])
    );

    println!("| File | Larger size | Time | Growth | Memory | Growth |\n|---|---|---|---|---|---|");
    let row = "<row>".to_owned() + &"<c><v>1234.5</v></c>".repeat(20) + "</row>";
    let page = format!("{SOME_TEXT} ").repeat(60);
    let makers: [(&str, &str, Maker); 7] = [
        ("text", "text", &|scale| {
            "a line of text, and more\n".repeat(3_900 * scale as usize).into()
        }),
        ("CSV", "table", &|scale| {
            ("1234.5,\"a, b\",".repeat(30) + "\n").repeat(1_000 * scale as usize).into()
        }),
        ("XLSX", "table", &|scale| xlsx(&[&row.repeat(1_000 * scale as usize)], &[]).to_bytes()),
        ("DOCX", "document", &|scale| {
            docx(&"<p><r><t>a line of text, and more</t></r></p>".repeat(10_000 * scale as usize))
        }),
        ("PDF", "pdf", &|scale| pdf(&vec![page.as_str(); 200 * scale as usize])),
        ("PNG", "image", &|scale| noise(4_000, 400 * scale, Png)),
        ("JPEG", "image", &|scale| noise(2_000, 200 * scale, Jpeg)),
    ];
    let mut all_met = ratio > 1.0;
    for (name, kind, make) in makers {
        let paths = [("small", 1), ("large", 10)].map(|(size, scale)| lab.put(size, make(scale)));
        let [small, large] = ["small", "large"].map(|size| json!([file(size, kind)]));
        let times = medians(&mut [
            Box::new(|| one_call(&lab, &small)),
            Box::new(|| one_call(&lab, &large)),
        ]);
        let peaks = paths
            .each_ref()
            .map(|path| peak_mib(&lab, &["evidence", "--type", kind, path], "/dev/null"));
        let (slower, larger) = (times[1].div_duration_f64(times[0]), peaks[1] / peaks[0]);
        let size = std::fs::metadata(&paths[1]).unwrap().len() / 1_000;
        println!(
            "| {name} | {size} kB | {} | {slower:.1} | {:.1} MiB | {larger:.1} |",
            milliseconds(times[1]),
            peaks[1]
        );
        all_met &= slower.max(larger) <= MAX_GROWTH;
    }
    all_met
}
