//! To and from the types of `image` and `ndarray`.

use ndarray::{Array2, Array3, array, s};
use ocl_core_ext::pixel::{R, Rgba, Unorm8};
use ocl_core_ext::{Buffer, ErrorKind, Image2d, Matrix, Result};

use crate::rig::{assert_invalid, queue};

#[test]
fn pictures_become_images_and_matrices_and_return() -> Result<()> {
    let queue = queue();
    let colour = image::RgbaImage::from_fn(3, 2, |x, y| image::Rgba([x as u8, y as u8, 7, 255]));
    let on_device = Image2d::<Rgba<Unorm8>>::from_image(&queue, &colour)?;
    assert_eq!(
        (on_device.size(), on_device.to_vec()?[5]),
        ([3, 2], [2, 1, 7, 255])
    );
    assert_eq!(on_device.to_image()?, colour);

    // A picture's container may be longer than its pixels.
    let grey = image::GrayImage::from_raw(2, 1, vec![1, 2, 3]).unwrap();
    assert_eq!(
        Image2d::<R<u8>>::from_image(&queue, &grey)?
            .to_image()?
            .into_raw(),
        [1, 2]
    );

    let rgb = image::RgbImage::from_fn(3, 2, |x, y| image::Rgb([x as u8, y as u8, 7]));
    let matrix = Matrix::from_image(&queue, &rgb)?;
    assert_eq!(
        matrix
            .roi(1.., 2..)?
            .to_image::<image::Rgb<u8>>()?
            .into_raw(),
        [2, 1, 7]
    );
    assert_invalid(
        matrix.to_image::<image::Rgba<u8>>(),
        &["3 channels", "has 4"],
    );
    Ok(())
}

#[test]
fn arrays_of_any_strides_become_buffers_and_matrices_and_return() -> Result<()> {
    let (queue, numbers) = (queue(), array![[1, 2, 3], [4, 5, 6]]);
    let buffer = Buffer::from_array(&queue, &numbers.t())?;
    assert_eq!(
        (buffer.to_vec()?, buffer.to_array((3, 2))?),
        (vec![1, 4, 2, 5, 3, 6], numbers.t().to_owned())
    );
    assert_invalid(buffer.to_array((4, 2)), &["[4, 2]", "6 elements"]);

    let matrix = Matrix::from_array(&queue, &numbers.slice(s![.., ..;-1]))?;
    let corner: Array2<i32> = matrix.roi(.., 1..)?.to_array()?;
    assert_eq!(corner, array![[2, 1], [5, 4]]);

    let deep = Array3::from_shape_fn((2, 3, 4), |(y, x, channel)| {
        100 * y as u32 + 10 * x as u32 + channel as u32
    });
    let matrix = Matrix::from_array(&queue, &deep)?;
    assert_eq!(
        (
            matrix.rows(),
            matrix.cols(),
            matrix.channels(),
            matrix.to_array()?
        ),
        (2, 3, 4, deep)
    );
    assert_invalid(matrix.to_array::<ndarray::Ix2>(), &["4 channels", "2 axes"]);
    assert_invalid(Matrix::from_array(&queue, &array![1]), &["[1]"]);

    let one = array![1];
    let endless = one.broadcast(1 << 60).unwrap();
    let outcome = Buffer::from_array(&queue, &endless);
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::OutOfMemory);
    Ok(())
}
