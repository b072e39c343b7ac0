// Prints how many pixels of each file ImageJ's Huang and Default methods take for bright objects.

import ij.io.Opener;
import ij.process.ImageProcessor;

public class ThresholdInImageJ {
  public static void main(String[] files) {
    for (String file : files) {
      for (String method : new String[] {"Huang", "Default"}) {
        ImageProcessor plane = new Opener().openImage(file).getProcessor();
        plane.setAutoThreshold(method, true, ImageProcessor.NO_LUT_UPDATE);
        int count = 0;
        for (int i = 0; i < plane.getPixelCount(); ++i) count += plane.getf(i) >= plane.getMinThreshold() ? 1 : 0;
        System.out.println(count);
      }
    }
  }
}
